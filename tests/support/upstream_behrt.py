"""A checkpoint and vocabulary in the deepmedicine/BEHRT layout, with random weights."""

import pickle

import torch
from transformers import BertConfig, BertModel

from support.attention import sharpen


def upstream_files(folder, codes, ages=1322):
    """Write model.bin and vocab.pkl. Returns (token2idx, the state_dict, a BertModel with its encoder)."""
    tokens = [codes[0], "MASK", *codes[1:3], "SEP", "UNK", "CLS", *codes[3:], "PAD"]
    ids = {token: (number + 3) % len(tokens) for number, token in enumerate(tokens)}
    torch.manual_seed(0)
    sizes = {"hidden_size": 12, "num_hidden_layers": 2, "num_attention_heads": 3, "intermediate_size": 20}
    bert = sharpen(BertModel(BertConfig(vocab_size=len(ids), attn_implementation="eager", **sizes))).eval()
    state = {f"bert.{name}": tensor for name, tensor in bert.state_dict().items()}
    del (
        state["bert.embeddings.position_embeddings.weight"],
        state["bert.embeddings.token_type_embeddings.weight"],
    )
    for table, rows in (("segment", 2), ("age", ages), ("posi", 30)):
        state[f"bert.embeddings.{table}_embeddings.weight"] = torch.randn(rows, 12)
    state["classifier.weight"], state["classifier.bias"] = (
        torch.randn(len(ids) - 4, 12),
        torch.randn(len(ids) - 4),
    )
    torch.save(state, folder / "model.bin")
    vocabulary = {"token2idx": ids, "idx2token": {number: token for token, number in ids.items()}}
    (folder / "vocab.pkl").write_bytes(pickle.dumps(vocabulary))
    return ids, state, bert
