"""Which part of a long record the private report shows."""

import duckdb
import pytest

from attendb.analytics.queries import SQL

DOCUMENT = """
    CREATE VIEW ablation_documents AS SELECT 'a' AS ablation, 'd' AS document_id, 1 AS k, 1 AS tp, 1 AS fp, 0 AS fn;
    CREATE VIEW module_activations AS
        SELECT *, 'word' AS token, 'm' AS module, 'forward' AS direction, true AS active
        FROM ablation_documents, range(200) AS words (position);
    CREATE VIEW ablation_answers AS
        SELECT *, first_position AS last_position, true AS predicted, 'any' AS outcome
        FROM ablation_documents, (VALUES (3, true), ({}, false)) AS spans (first_position, gold)"""


@pytest.mark.parametrize(("mistake", "first"), [(5, 0), (100, 84), (199, 152)])
def test_a_long_document_is_shown_around_its_first_mistake(mistake, first):
    with duckdb.connect() as con:
        cells = SQL.frame(con.execute(DOCUMENT.format(mistake)), "report/example_ablation", name="a")
    assert cells["position"].to_list() == list(range(first, first + 48)) and set(cells["n_words"]) == {200}
