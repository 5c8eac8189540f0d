"""G and the median gradients of one result's sequences."""

from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection, execute


def store_medians(con: Connection, result_id: int, sequences: int, min_pathways: int) -> None:
    parameters = {"result_id": result_id, "sequences": sequences, "min_pathways": min_pathways}
    edges = f"""
        INSERT INTO global_edge_facts
        SELECT $result_id, a.token, b.token, weight, n_pathways
        FROM ({SQL.text("global_attention", triplets="audit_triplets")})
        JOIN token_facts AS a ON source_id = a.token_id JOIN token_facts AS b ON target_id = b.token_id
        ORDER BY ALL"""
    tokens = f"""
        INSERT INTO token_median_facts
        SELECT $result_id, token, gradient, n_pathways
        FROM ({SQL.text("token_medians", gradients="audit_gradients")}) JOIN token_facts USING (token_id)"""
    execute(con, edges, parameters)
    execute(con, tokens, parameters)
