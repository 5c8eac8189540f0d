"""The log of an ablation. One result holds one value of k; `document_key` numbers its documents."""

from sqlalchemy import REAL, Boolean, Double, Integer, String

from attendb.schema.tables.base import Columns, optional, required, result_table


def _document_table(name: str, *columns: Columns) -> None:
    result_table(name, "document", required(Integer, "document_key"), *columns)


# A document's row commits together with all its other rows, so it is also the record of progress.
_document_table(
    "ablated_document_facts",
    required(String, "model dataset"),
    required(Integer, "k"),
    required(String, "document_id pathway_id split content"),
    optional(String, "label predicted_label"),
    optional(REAL, "probability"),
    required(Integer, "tp fp fn"),
    optional(REAL, "random_tvd"),
    required(Integer, "random_tp random_fp random_fn"),
)

_document_table(
    "ablated_token_facts",
    required(Integer, "position"),
    required(String, "token"),
    required(Integer, "start_char end_char"),
    required(String, "outcome"),
)

# One label or span that a variant gave, or that is `gold`. `n_train` is NULL for all the training documents, and
# `replicate` is the seed's place. `seen_at` is the place of the first training document with that mention.
_document_table(
    "ablated_answer_facts",
    required(String, "variant"),
    optional(String, "module"),
    optional(Integer, "n_train"),
    required(Integer, "replicate"),
    optional(Integer, "start_char end_char"),
    required(String, "label"),
    optional(String, "mention"),
    optional(Integer, "seen_at"),
)

# Each activation is a leave-one-out case, so `tvd` is set exactly where `active` is true.
_document_table(
    "activation_facts",
    required(String, "direction"),
    required(Integer, "position"),
    required(String, "module"),
    required(REAL, "selection"),
    required(Boolean, "active"),
    optional(Boolean, "hit"),
    optional(REAL, "tvd"),
)

# In tagging, the cases of a module and direction are decoded together, and `position` is NULL.
_document_table(
    "case_count_facts",
    required(String, "direction"),
    optional(Integer, "position"),
    required(String, "module"),
    required(Integer, "tp fp fn"),
)

_document_table("module_off_facts", required(String, "module"), required(Integer, "tp fp fn"))

result_table(
    "variant_score_facts",
    "aggregate",
    required(String, "model"),
    required(Integer, "k"),
    required(String, "split variant"),
    optional(String, "module"),
    required(Integer, "n_train"),
    required(Boolean, "all_data"),
    required(String, "subset"),
    optional(String, "label"),
    required(Integer, "n_seeds"),
    required(Double, "precision recall f1"),
    optional(Double, "f1_sd delta_f1 low high"),
    required(Integer, "n_pathways"),
)
