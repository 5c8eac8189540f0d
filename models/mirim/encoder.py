"""Word vectors from a frozen Hugging Face encoder."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError

from attendb.errors import StudyError
from attendb.models.mirim.vector_cache import VectorCache, text_key
from attendb.models.progress import Progress
from attendb.models.quiet import quiet

SHARD = 1000
"""Texts encoded between two writes to the cache, which is the most that a crash loses."""
BATCH_PIECES = 4096
LONGEST_WINDOW = 512


class FrozenEncoder:
    """Gives one vector a word. The weights load only when a text is missing from the cache."""

    def __init__(
        self, name: str, cache: Path | None, device: torch.device, decoder: bool = False, mean: bool = False
    ) -> None:
        """Of a model with an encoder and a decoder, such as BART or T5, it runs the latter only with `decoder`.

        With `mean` it averages the embeddings and all layers, since the lower ones know more of a word's spelling.
        """
        self.name, self.cache, self.device, self.decoder, self.mean = name, cache, device, decoder, mean

    @cached_property
    def revision(self) -> str:
        """Changes when the weights do: the hub's commit, or the sizes and times of a folder's files."""
        from transformers.utils.hub import cached_file

        folder = Path(self._load(cached_file, filename="config.json")).parent
        identity: object = (self.name, folder.name)
        if Path(self.name).is_dir():
            identity = sorted((f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in folder.iterdir())
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:16] + "-encoder" * self.drops_decoder

    @cached_property
    def config(self) -> Any:
        from transformers import AutoConfig

        return self._load(AutoConfig.from_pretrained)

    @cached_property
    def drops_decoder(self) -> bool:
        """A T5 that was saved without its decoder denies having one, but is still loaded with one."""
        return not self.decoder and any(own.is_encoder_decoder for own in (type(self.config)(), self.config))

    @cached_property
    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        tokenizer = self._load(AutoTokenizer.from_pretrained, add_prefix_space=True)
        if getattr(tokenizer, "do_lower_case", False) and "The" in tokenizer.get_vocab():
            # A cased vocabulary published without tokenizer settings gets BERT's default, which lower-cases.
            tokenizer = self._load(AutoTokenizer.from_pretrained, do_lower_case=False)
        return tokenizer

    @cached_property
    def network(self) -> Any:
        from transformers import AutoModel

        options = {"dtype": torch.float32, "attn_implementation": "eager", "output_loading_info": True}
        network, report = self._load(AutoModel.from_pretrained, **options)
        unused = ("pooler.", "decoder.") if self.drops_decoder else "pooler."
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
            raise StudyError(
                f"The encoder {self.name!r} has no weights for {missing[0]}, so its vectors would be random. "
                "Name a model whose weights fit its configuration."
            )
        return (network.get_encoder() if self.drops_decoder else network).to(self.device).eval()

    def _load(self, loader: Callable[..., Any], **options: Any) -> Any:
        try:
            with quiet():
                return loader(self.name, trust_remote_code=False, **options)
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise StudyError(
                f"The encoder {self.name!r} could not be downloaded or loaded: {cause}\n"
                'Check its name and the network, give a folder that holds it, or use kind = "embedding".'
            ) from error

    def vectors(self, texts: Sequence[Sequence[str]], progress: Progress) -> list[NDArray[np.float32]]:
        """A (words, size) array for each text."""
        store = VectorCache(self.cache and self.cache / (self.revision + "-mean" * self.mean))
        keys = [text_key(words) for words in texts]
        missing = {key: words for key, words in zip(keys, texts, strict=True) if key not in store}
        queue = sorted(missing, key=lambda key: sum(map(len, missing[key])))
        for start in range(0, len(queue), SHARD):
            shard = queue[start : start + SHARD]
            store.add(shard, self._encode([missing[key] for key in shard]))
            progress(f"encoding with {self.name}", start + len(shard), len(queue))
        return [store[key] for key in keys]

    def _pieces(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """Piece ids, and the word of each piece (-1 for none)."""
        encoded = self.tokenizer(
            list(words), is_split_into_words=True, return_special_tokens_mask=True, verbose=False
        )
        if self.tokenizer.is_fast:
            return encoded["input_ids"], [-1 if word is None else word for word in encoded.word_ids()]
        # A tokenizer in Python, such as BERTweet's, cuts one word at a time but does not say which it was.
        owners = (index for index, word in enumerate(words) for _ in self.tokenizer.tokenize(word))
        special = encoded["special_tokens_mask"]
        return encoded["input_ids"], [-1 if added else next(owners) for added in special]

    @cached_property
    def longest(self) -> int:
        """The pieces in a window. RoBERTa and its kin count positions from past their padding's."""
        positions = getattr(self.config, "max_position_embeddings", LONGEST_WINDOW)
        table = getattr(getattr(self.network, "embeddings", None), "position_embeddings", None)
        reserved = getattr(table, "padding_idx", None)
        usable = positions if reserved is None else positions - reserved - 1
        return int(min(usable, self.tokenizer.model_max_length, LONGEST_WINDOW))

    def _windows(self, words: Sequence[str]) -> list[tuple[list[int], list[int]]]:
        """The pieces and their words, in windows that overlap by a quarter."""
        pieces, owners = self._pieces(words)
        inside = [index for index, word in enumerate(owners) if word >= 0]
        if not inside:
            return []
        first, last = inside[0], inside[-1] + 1
        room = self.longest - (len(pieces) - len(inside))

        def cut(values: list[int], start: int) -> list[int]:
            return values[:first] + values[start : min(start + room, last)] + values[last:]

        starts = [*range(first, last - room, room - room // 4), max(first, last - room)]
        return [(cut(pieces, start), cut(owners, start)) for start in starts]

    def _states(self, ids: torch.Tensor, mask: torch.Tensor) -> Any:
        output = self.network(input_ids=ids, attention_mask=mask, output_hidden_states=self.mean)
        last = output.last_hidden_state
        # Some encoders pool, pad or narrow their inner states, which then do not line up with the last.
        layers = [states for states in output.get("hidden_states") or () if states.shape == last.shape]
        return sum(layers) / len(layers) if self.mean and layers else last

    @torch.no_grad()
    def _encode(self, texts: Sequence[Sequence[str]]) -> list[NDArray[np.float32]]:
        """A word's vector is the mean over its pieces, in every window that holds them."""
        bounds = np.cumsum([0, *map(len, texts)])
        windows = [
            (torch.tensor(pieces), torch.tensor([word + int(first) if word >= 0 else -1 for word in owners]))
            for words, first in zip(texts, bounds, strict=False)
            if words
            for pieces, owners in self._windows(words)
        ]
        windows.sort(key=lambda window: -len(window[0]))
        sums, counts = torch.zeros(bounds[-1], self.config.hidden_size), torch.zeros(bounds[-1])
        pad = torch.nn.utils.rnn.pad_sequence
        while windows:
            rows = BATCH_PIECES // len(windows[0][0])
            (pieces, owners), windows = zip(*windows[:rows], strict=True), windows[rows:]
            ids = pad(list(pieces), batch_first=True, padding_value=self.tokenizer.pad_token_id or 0)
            mask = pad([torch.ones_like(row) for row in pieces], batch_first=True)
            owner = pad(list(owners), batch_first=True, padding_value=-1)
            states = self._states(ids.to(self.device), mask.to(self.device))
            kept = owner >= 0
            sums.index_add_(0, owner[kept], states.cpu()[kept])
            counts += torch.bincount(owner[kept], minlength=len(counts))
        return np.split((sums / counts.clamp(min=1)[:, None]).numpy(), bounds[1:-1])
