import shutil

import duckdb
import pytest

import attendb
from attendb.schema.catalog import views
from attendb.schema.warehouse import Warehouse
from support.studies import empty_warehouse

# Programs rely on these. Views may gain columns, but never lose or reorder these.
PROMISED = {
    "visits": "dataset patient_id visit_index code",
    "sequences": "audit sequence_id pathway_id outcome correct",
    "attention_triplets": "audit sequence_id pathway_id source_pos target_pos source target weight",
    "token_gradients": "audit sequence_id pathway_id position token gradient",
    "global_attention": "audit source target weight n_pathways",
    "token_importance": "audit token gradient n_pathways rank important",
    "subgraph_edges": "audit source target weight n_pathways",
    "expert_edges": "audit expert source target weight",
    "evaluation": "audit expert threshold n_edges w_in w_out e",
    "verdicts": "audit expert best_threshold e p_value verdict beats_cooccurrence",
    "model_scores": "model k split metric value",
    "module_activations": "ablation model k split direction document_id position token module selection active",
    "ablation_summary": "ablation model k split module n_cases mean_tvd delta_f1",
}


@pytest.fixture(scope="module")
def stored():
    query = """
        SELECT table_name, list(column_name ORDER BY column_index), list(c.comment ORDER BY column_index),
            any_value(v.comment)
        FROM duckdb_columns() AS c JOIN duckdb_views() AS v ON table_oid = view_oid
        WHERE NOT v.internal GROUP BY table_name"""
    return {name: rest for name, *rest in attendb.sql(empty_warehouse(), query).rows()}


def test_every_view_and_column_has_its_comment(stored):
    assert stored.keys() == views().keys()
    for name, view in views().items():
        columns, comments, description = stored[name]
        assert list(zip(columns, comments, strict=True)) == list(view.columns.items()), name
        assert all(comments) and view.description and view.description in description, name


@pytest.mark.parametrize("name", PROMISED)
def test_promised_columns_come_first(stored, name):
    assert stored[name][0][: len(PROMISED[name].split())] == PROMISED[name].split()


def test_a_view_with_an_identifier_is_marked_person_level():
    identifiers = {"patient_id", "pathway_id", "sequence_id", "document_id", "text"}
    assert [
        view.name for view in views().values() if identifiers & view.columns.keys() and not view.person_level
    ] == []


def test_a_dropped_view_comes_back(tmp_path):
    path = shutil.copy(empty_warehouse(), tmp_path / "w.duckdb")
    with duckdb.connect(path) as con:
        con.execute("DROP VIEW evaluation")
    Warehouse(path).prepare()
    assert attendb.sql(path, "FROM evaluation").columns[0] == "audit"
