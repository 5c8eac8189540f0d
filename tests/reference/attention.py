"""One sequence at a time, through `output_attentions`: what every capture must equal."""

from dataclasses import dataclass

import torch
from transformers import BertConfig, BertModel


class PlainBehrt(torch.nn.Module):
    """A BEHRT network's weights in a stock BertModel with eager attention."""

    def __init__(self, network):
        super().__init__()
        self.tables, self.classifier = network.embeddings, network.classifier
        config = BertConfig(
            vocab_size=1,
            hidden_size=network.config.width,
            num_hidden_layers=network.config.layers,
            num_attention_heads=network.config.heads,
            intermediate_size=network.config.feed_forward,
            attn_implementation="eager",
        )
        self.bert = BertModel(config)
        self.bert.encoder.load_state_dict(network.encoder.state_dict())
        self.compact = hasattr(self.tables, "count_embeddings")
        if not self.compact:
            self.bert.pooler.load_state_dict(network.pooler.state_dict())
        self.bert.embeddings.LayerNorm.load_state_dict(network.embeddings.LayerNorm.state_dict())
        self.bert.embeddings.position_embeddings.weight.data.zero_()
        self.bert.embeddings.token_type_embeddings.weight.data.zero_()
        self.eval()

    def forward(self, embedded, age, visit, mask=None, superseded=None, count=None):
        tables = self.tables
        summed = embedded + tables.age_embeddings(age) + tables.posi_embeddings(visit)
        summed = summed + tables.segment_embeddings(superseded if self.compact else visit % 2)
        if self.compact:
            rows = [[min((n * n).bit_length() - 1, 11) for n in row] for row in count.tolist()]
            summed = summed + tables.count_embeddings(torch.tensor(rows))
        output = self.bert(inputs_embeds=summed, attention_mask=mask, output_attentions=True)
        pooled = output.last_hidden_state[:, 0] if self.compact else output.pooler_output
        return self.classifier(pooled), output.attentions

    def run(self, encoded):
        inputs = {name: torch.tensor(values)[None] for name, values in encoded.inputs.items()}
        embedded = self.tables.word_embeddings(inputs.pop("code")).detach().requires_grad_()
        return Pass(embedded, *self(embedded, **inputs))


@dataclass
class Pass:
    embedded: torch.Tensor
    logits: torch.Tensor
    attentions: tuple


def run_classifier(model, ids):
    """A Hugging Face classifier that was loaded with eager attention."""
    embedded = model.get_input_embeddings()(torch.tensor(ids)[None]).detach().requires_grad_()
    output = model(inputs_embeds=embedded, output_attentions=True)
    return Pass(embedded, output.logits, output.attentions)


def read(done, units, target, causal=False):
    """({position: gradient}, {lens: {(source position, target position): weight}}).

    `units` lists the positions of each unit's pieces.
    """
    by_embedding, *by_attention = torch.autograd.grad(
        done.logits[0, target], [done.embedded, *done.attentions]
    )
    gradients = {pieces[0]: by_embedding[0, pieces].norm().item() for pieces in units}
    matrices = {}
    flow = identity = torch.eye(done.embedded.shape[1])
    for layer, (heads, gradient) in enumerate(zip(done.attentions, by_attention, strict=True)):
        matrices[f"layer {layer}"] = heads[0].mean(0)
        for head in range(heads.shape[1]):
            matrices[f"layer {layer} head {head}"] = heads[0, head]
        matrices[f"attention x gradient layer {layer}"] = torch.relu(heads[0] * gradient[0]).mean(0)
        flow = (0.5 * heads[0].mean(0) + 0.5 * identity) @ flow
    matrices["rollout"] = flow
    weights = {}
    for lens, tensor in matrices.items():
        matrix = tensor.tolist()
        weights[lens] = {
            (source[0], other[0]): sum(matrix[i][j] for i in source for j in other) / len(source)
            for source in units
            for other in units
            if not (causal and other[0] > source[-1])
        }
    return gradients, weights
