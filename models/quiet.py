"""Keeping transformers from printing, and from asking the hub for kernels."""

from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def quiet() -> Iterator[None]:
    """The library's bars and reports would break a scheduled run's log lines."""
    from transformers.utils import import_utils
    from transformers.utils import logging as library_log

    verbosity, bars = library_log.get_verbosity(), library_log.is_progress_bar_enabled()
    library_log.set_verbosity_error()
    library_log.disable_progress_bar()
    try:
        # Merely importing GPT-Neo would try to download flash attention.
        with patch.object(
            import_utils, "is_flash_attn_kernel_fallback_available", return_value=False, create=True
        ):
            yield
    finally:
        library_log.set_verbosity(verbosity)
        if bars:
            library_log.enable_progress_bar()
