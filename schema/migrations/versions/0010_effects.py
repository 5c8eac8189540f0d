"""Keep the effect graph."""

from alembic import op

revision = "0010"
down_revision = "0009"

# A `!` stands for NOT NULL.
TABLES = {
    "effect_pathway_facts": """
        pathway_id VARCHAR!, content VARCHAR!, stamp VARCHAR!, sex VARCHAR, asked VARCHAR, n_skipped INTEGER!,
        leaving BOOLEAN!""",
    "effect_member_facts": "pathway_id VARCHAR!, attribute VARCHAR!, subgroup VARCHAR!",
    "landmark_facts": """
        pathway_id VARCHAR!, landmark INTEGER!, n_codes INTEGER!, n_visits INTEGER!, age_days DOUBLE, days DOUBLE,
        held VARCHAR[]!, recent VARCHAR[]!, arrived VARCHAR[]!""",
    "landmark_answer_facts": "pathway_id VARCHAR!, landmark INTEGER!, block INTEGER!, answers REAL[]!",
    "effect_row_facts": "block INTEGER!, pathway_id VARCHAR!, source VARCHAR!, target VARCHAR!, effect REAL!",
    "effect_sum_facts": """
        block INTEGER!, sex VARCHAR, attribute VARCHAR!, subgroup VARCHAR!, source VARCHAR!, target VARCHAR!,
        n INTEGER!, total DOUBLE!""",
    "analysis_facts": """
        model VARCHAR!, dataset VARCHAR!, input VARCHAR!, scale VARCHAR!, min_pathways INTEGER!, n_pathways BIGINT!,
        n_landmarks BIGINT!, n_skipped BIGINT!""",
    "link_facts": """
        source VARCHAR!, target VARCHAR!, finding VARCHAR!, reference VARCHAR, shortcut VARCHAR, n_pathways BIGINT!,
        n_smallest BIGINT!, n_both BIGINT!, model_effect DOUBLE!, data_effect DOUBLE, data_low DOUBLE,
        data_high DOUBLE, screened DOUBLE, pmi DOUBLE, p_zero DOUBLE, p_model DOUBLE""",
    "link_subgroup_facts": """
        attribute VARCHAR!, subgroup VARCHAR!, source VARCHAR!, target VARCHAR!, n_pathways BIGINT!,
        n_smallest BIGINT!, model_effect DOUBLE!""",
    "link_token_facts": "token VARCHAR!, label VARCHAR",
    "link_reference_facts": "expert VARCHAR!, source VARCHAR!, target VARCHAR!, weight DOUBLE, asked VARCHAR",
    "known_link_facts": "source VARCHAR!, target VARCHAR!, n_confirming INTEGER!",
    "link_score_facts": """
        expert VARCHAR!, measure VARCHAR!, n_pairs BIGINT!, n_confirmed BIGINT!, n_one_way BIGINT!, auroc DOUBLE,
        direction DOUBLE, e DOUBLE""",
    "link_comparison_facts": """
        analysis_a VARCHAR!, analysis_b VARCHAR!, source VARCHAR!, target VARCHAR!, n_pathways_a BIGINT!,
        n_pathways_b BIGINT!, effect_a DOUBLE!, effect_b DOUBLE!, on_both BOOLEAN!""",
}


def upgrade() -> None:
    for table, columns in TABLES.items():
        op.execute(f"CREATE TABLE {table} (result_id INTEGER NOT NULL, {columns.replace('!', ' NOT NULL')})")
