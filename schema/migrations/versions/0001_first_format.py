"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "ablated_document_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("document_key", sa.Integer(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("dataset", sa.String(), nullable=False),
        sa.Column("k", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.String(), nullable=False),
        sa.Column("pathway_id", sa.String(), nullable=False),
        sa.Column("split", sa.String(), nullable=False),
        sa.Column("content", sa.String(), nullable=False),
        sa.Column("label", sa.String()),
        sa.Column("predicted_label", sa.String()),
        sa.Column("probability", sa.REAL()),
        sa.Column("tp", sa.Integer(), nullable=False),
        sa.Column("fp", sa.Integer(), nullable=False),
        sa.Column("fn", sa.Integer(), nullable=False),
        sa.Column("random_tvd", sa.REAL()),
        sa.Column("random_tp", sa.Integer(), nullable=False),
        sa.Column("random_fp", sa.Integer(), nullable=False),
        sa.Column("random_fn", sa.Integer(), nullable=False),
    )
    op.create_table(
        "ablated_span_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("document_key", sa.Integer(), nullable=False),
        sa.Column("predicted", sa.Boolean(), nullable=False),
        sa.Column("start_char", sa.Integer(), nullable=False),
        sa.Column("end_char", sa.Integer(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
    )
    op.create_table(
        "ablated_token_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("document_key", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("token", sa.String(), nullable=False),
        sa.Column("start_char", sa.Integer(), nullable=False),
        sa.Column("end_char", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.String(), nullable=False),
    )
    op.create_table(
        "activation_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("document_key", sa.Integer(), nullable=False),
        sa.Column("direction", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("module", sa.String(), nullable=False),
        sa.Column("selection", sa.REAL(), nullable=False),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("hit", sa.Boolean()),
        sa.Column("tvd", sa.REAL()),
    )
    op.create_table(
        "answer_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("expert", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("answer", sa.String(), nullable=False),
    )
    op.create_table(
        "attrition_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("filter", sa.String(), nullable=False),
        sa.Column("n_pathways", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "band_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("expert", sa.String(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("e_low", sa.Double()),
        sa.Column("e_high", sa.Double()),
        sa.Column("chance_mean", sa.Double()),
        sa.Column("chance_low", sa.Double()),
        sa.Column("chance_high", sa.Double()),
    )
    op.create_table(
        "baseline_evaluation_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("expert", sa.String(), nullable=False),
        sa.Column("baseline", sa.String(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("n_edges", sa.BigInteger(), nullable=False),
        sa.Column("e", sa.Double()),
    )
    op.create_table(
        "case_count_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("document_key", sa.Integer(), nullable=False),
        sa.Column("direction", sa.String(), nullable=False),
        sa.Column("position", sa.Integer()),
        sa.Column("module", sa.String(), nullable=False),
        sa.Column("tp", sa.Integer(), nullable=False),
        sa.Column("fp", sa.Integer(), nullable=False),
        sa.Column("fn", sa.Integer(), nullable=False),
    )
    op.create_table(
        "caution_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("topic", sa.String(), nullable=False),
        sa.Column("message", sa.String(), nullable=False),
    )
    op.create_table(
        "code_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("code", sa.String(), nullable=False),
        sa.Column("label", sa.String()),
        sa.Column("chapter", sa.String()),
        sa.Column("unmapped", sa.Boolean(), nullable=False),
        sa.Column("n_patients", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "cohort_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("sequence_id", sa.String(), nullable=False),
        sa.Column("pathway_id", sa.String(), nullable=False),
        sa.Column("content", sa.String(), nullable=False),
        sa.Column("cut", sa.Integer()),
    )
    op.create_table(
        "comparison_edge_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("weight_a", sa.Double()),
        sa.Column("weight_b", sa.Double()),
        sa.Column("n_pathways_a", sa.BigInteger()),
        sa.Column("n_pathways_b", sa.BigInteger()),
        sa.Column("in_subgraph_a", sa.Boolean(), nullable=False),
        sa.Column("in_subgraph_b", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "component_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("component", sa.Integer(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("n_tokens", sa.BigInteger(), nullable=False),
        sa.Column("n_edges", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "component_score_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("expert", sa.String(), nullable=False),
        sa.Column("component", sa.Integer(), nullable=False),
        sa.Column("n_confirmed", sa.BigInteger(), nullable=False),
        sa.Column("e", sa.Double(), nullable=False),
        sa.Column("e_elsewhere", sa.Double()),
    )
    op.create_table(
        "component_token_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("component", sa.Integer(), nullable=False),
        sa.Column("token", sa.String(), nullable=False),
    )
    op.create_table(
        "consensus_edge_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("rule", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("n_confirming", sa.Integer(), nullable=False),
        sa.Column("n_asked", sa.Integer(), nullable=False),
    )
    op.create_table(
        "consensus_evaluation_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("rule", sa.String(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("n_edges", sa.BigInteger(), nullable=False),
        sa.Column("w_in", sa.Double()),
        sa.Column("w_out", sa.Double()),
        sa.Column("e", sa.Double()),
    )
    op.create_table(
        "document_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("document_index", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.String(), nullable=False),
        sa.Column("pathway_id", sa.String(), nullable=False),
        sa.Column("split", sa.String()),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("label", sa.String()),
        sa.Column("tokenizer", sa.String(), nullable=False),
        sa.Column("has_alternatives", sa.Boolean(), nullable=False),
        sa.Column("content", sa.String(), nullable=False),
        sa.Column("row", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "epoch_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("k", sa.Integer()),
        sa.Column("phase", sa.String(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("metric", sa.String(), nullable=False),
        sa.Column("value", sa.Double()),
    )
    op.create_table(
        "evaluation_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("expert", sa.String(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("n_edges", sa.BigInteger(), nullable=False),
        sa.Column("w_in", sa.Double()),
        sa.Column("w_out", sa.Double()),
        sa.Column("e", sa.Double()),
        sa.Column("n_asked", sa.BigInteger(), nullable=False),
        sa.Column("e_asked", sa.Double()),
        sa.Column("e_weighted", sa.Double()),
    )
    op.create_table(
        "expert_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("expert", sa.String(), nullable=False),
        sa.Column("format", sa.String(), nullable=False),
        sa.Column("asked", sa.String()),
    )
    op.create_table(
        "expert_pair_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("expert", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("anchor", sa.String()),
    )
    op.create_table(
        "faithfulness_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("test", sa.String(), nullable=False),
        sa.Column("n_pathways", sa.BigInteger()),
        sa.Column("change", sa.Double()),
        sa.Column("random_change", sa.Double()),
        sa.Column("difference_low", sa.Double()),
        sa.Column("difference_high", sa.Double()),
        sa.Column("target_drop", sa.Double()),
        sa.Column("random_target_drop", sa.Double()),
        sa.Column("finding", sa.String(), nullable=False),
    )
    op.create_table(
        "global_edge_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("n_pathways", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "gradient_facts",
        sa.Column("sequence_key", sa.Integer(), nullable=False),
        sa.Column("position", sa.SmallInteger()),
        sa.Column("token_id", sa.Integer(), nullable=False),
        sa.Column("gradient", sa.REAL(), nullable=False),
    )
    op.create_table(
        "importance_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("token", sa.String(), nullable=False),
        sa.Column("gradient", sa.Double(), nullable=False),
        sa.Column("n_pathways", sa.BigInteger(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("important", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "lens_facts",
        sa.Column("lens_id", sa.Integer(), nullable=False),
        sa.Column("lens", sa.String(), nullable=False),
    )
    op.create_table(
        "lens_triplet_facts",
        sa.Column("sequence_key", sa.Integer(), nullable=False),
        sa.Column("lens_id", sa.Integer(), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("target_id", sa.Integer(), nullable=False),
        sa.Column("weight", sa.REAL(), nullable=False),
        sa.Column("counted", sa.Boolean()),
    )
    op.create_table(
        "load_count_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("item", sa.String(), nullable=False),
        sa.Column("n", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "member_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("sequence_key", sa.Integer(), nullable=False),
        sa.Column("pathway_key", sa.Integer(), nullable=False),
    )
    op.create_table(
        "mention_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("document_index", sa.Integer(), nullable=False),
        sa.Column("start_char", sa.Integer(), nullable=False),
        sa.Column("end_char", sa.Integer(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("alternative", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "module_off_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("document_key", sa.Integer(), nullable=False),
        sa.Column("module", sa.String(), nullable=False),
        sa.Column("tp", sa.Integer(), nullable=False),
        sa.Column("fp", sa.Integer(), nullable=False),
        sa.Column("fn", sa.Integer(), nullable=False),
    )
    op.create_table(
        "parent_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("parent_id", sa.Integer(), nullable=False),
    )
    op.create_table(
        "patient_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("patient_id", sa.String(), nullable=False),
        sa.Column("sex", sa.String()),
    )
    op.create_table(
        "rejected_row_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("file", sa.String(), nullable=False),
        sa.Column("row", sa.BigInteger()),
        sa.Column("reason", sa.String(), nullable=False),
    )
    op.create_table(
        "result_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("stage", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("config", sa.String(), nullable=False),
        sa.Column("inputs", sa.String(), nullable=False),
        sa.Column("details", sa.String(), nullable=False),
        sa.Column("versions", sa.String(), nullable=False),
    )
    op.create_table(
        "run_facts",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("seconds", sa.Double()),
        sa.Column("outcome", sa.String(), nullable=False),
    )
    op.create_table(
        "score_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("k", sa.Integer()),
        sa.Column("split", sa.String(), nullable=False),
        sa.Column("metric", sa.String(), nullable=False),
        sa.Column("value", sa.Double()),
    )
    op.create_table(
        "scoring_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("scoring", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("lift", sa.Double(), nullable=False),
    )
    op.create_table(
        "sequence_facts",
        sa.Column("sequence_key", sa.Integer(), nullable=False),
        sa.Column("audit", sa.String(), nullable=False),
        sa.Column("dataset", sa.String()),
        sa.Column("capture", sa.String(), nullable=False),
        sa.Column("content", sa.String()),
        sa.Column("sequence_id", sa.String(), nullable=False),
        sa.Column("pathway_id", sa.String(), nullable=False),
        sa.Column("target", sa.String()),
        sa.Column("rank", sa.Integer()),
        sa.Column("probability", sa.REAL()),
        sa.Column("in_top_k", sa.Boolean(), nullable=False),
        sa.Column("correct", sa.Boolean(), nullable=False),
        sa.Column("truncated", sa.Boolean()),
    )
    op.create_table(
        "step_facts",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("stage", sa.String()),
        sa.Column("outcome", sa.String(), nullable=False),
        sa.Column("seconds", sa.Double()),
        sa.Column("n_rows", sa.BigInteger()),
        sa.Column("error", sa.String()),
    )
    op.create_table(
        "subgraph_edge_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("n_pathways", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "subgroup_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("attribute", sa.String(), nullable=False),
        sa.Column("subgroup", sa.String(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("filter", sa.String(), nullable=False),
        sa.Column("in_cohort", sa.Boolean(), nullable=False),
        sa.Column("n_pathways", sa.BigInteger()),
    )
    op.create_table(
        "token_facts",
        sa.Column("token_id", sa.Integer(), nullable=False),
        sa.Column("token", sa.String(), nullable=False),
    )
    op.create_table(
        "token_median_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("token", sa.String(), nullable=False),
        sa.Column("gradient", sa.Double(), nullable=False),
        sa.Column("n_pathways", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "trial_facts",
        sa.Column("sequence_key", sa.Integer(), nullable=False),
        sa.Column("position", sa.SmallInteger()),
        sa.Column("removed", sa.String(), nullable=False),
        sa.Column("n_removed", sa.Integer(), nullable=False),
        sa.Column("change", sa.Double(), nullable=False),
        sa.Column("target_drop", sa.Double(), nullable=False),
        sa.Column("moved", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "trial_sample_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("sequence_key", sa.Integer(), nullable=False),
        sa.Column("position", sa.SmallInteger()),
        sa.Column("token", sa.String()),
    )
    op.create_table(
        "triplet_facts",
        sa.Column("sequence_key", sa.Integer(), nullable=False),
        sa.Column("source_pos", sa.SmallInteger()),
        sa.Column("target_pos", sa.SmallInteger()),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("target_id", sa.Integer(), nullable=False),
        sa.Column("weight", sa.REAL(), nullable=False),
        sa.Column("counted", sa.Boolean()),
    )
    op.create_table(
        "verdict_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("expert", sa.String(), nullable=False),
        sa.Column("consensus", sa.Boolean(), nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.Column("scoring", sa.String(), nullable=False),
        sa.Column("verdict", sa.String(), nullable=False),
        sa.Column("reason", sa.String()),
        sa.Column("n_edges", sa.BigInteger(), nullable=False),
        sa.Column("n_confirmed", sa.BigInteger(), nullable=False),
        sa.Column("z", sa.Double()),
        sa.Column("p_value", sa.Double()),
        sa.Column("p_rewired", sa.Double()),
        sa.Column("p_shuffled", sa.Double()),
        sa.Column("p_within", sa.Double()),
        sa.Column("p_corrected", sa.Double()),
        sa.Column("best_threshold", sa.Double()),
        sa.Column("e", sa.Double()),
        sa.Column("e_low", sa.Double()),
        sa.Column("e_high", sa.Double()),
        sa.Column("auroc", sa.Double()),
        sa.Column("auroc_low", sa.Double()),
        sa.Column("auroc_high", sa.Double()),
        sa.Column("average_precision", sa.Double()),
        sa.Column("average_precision_low", sa.Double()),
        sa.Column("average_precision_high", sa.Double()),
        sa.Column("rival", sa.String()),
        sa.Column("auroc_gain", sa.Double()),
        sa.Column("auroc_gain_low", sa.Double()),
        sa.Column("auroc_gain_high", sa.Double()),
        sa.Column("beats_cooccurrence", sa.Boolean()),
    )
    op.create_table(
        "version_edge_facts",
        sa.Column("audit", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
    )
    op.create_table(
        "version_evaluation_facts",
        sa.Column("audit", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("expert", sa.String(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("n_edges", sa.BigInteger(), nullable=False),
        sa.Column("e", sa.Double()),
    )
    op.create_table(
        "version_facts",
        sa.Column("audit", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("n_pathways", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "visit_facts",
        sa.Column("result_id", sa.Integer(), nullable=False),
        sa.Column("patient_id", sa.String(), nullable=False),
        sa.Column("visit_index", sa.Integer(), nullable=False),
        sa.Column("code_index", sa.Integer(), nullable=False),
        sa.Column("age_days", sa.Integer()),
        sa.Column("code", sa.String(), nullable=False),
    )
    op.create_table(
        "warehouse_facts",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("value", sa.String(), nullable=False),
    )
