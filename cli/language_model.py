"""The options that let a language model do the close reading."""

from typing import Annotated, Any

import typer

from .borrowing import borrowed


def _option(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(
        flag, metavar=metavar, help=text, rich_help_panel="Language model", show_default=False
    )


def language_model_options(
    llm_url: Annotated[
        str | None,
        _option(
            "--llm",
            "URL",
            "Send texts to this OpenAI-compatible endpoint. Its key goes in TRUTHSIFT_LLM_KEY.",
        ),
    ] = None,
    llm_model: Annotated[
        str | None,
        _option(
            "--llm-model",
            "NAME",
            "The model that reads. Without --llm, its requests are written as a batch file.",
        ),
    ] = None,
    llm_answers: Annotated[
        list[str] | None,
        _option("--llm-answers", "FILE", "A batch's output, or an earlier result. Repeatable."),
    ] = None,
    llm_tokens: Annotated[
        int | None, _option("--llm-tokens", "N", "The most tokens to spend (500000).")
    ] = None,
    llm_language: Annotated[
        str | None, _option("--llm-language", "NAME", "The language to write claims in (English).")
    ] = None,
) -> None:
    """The options for commands to borrow. `llm_url` sets the event's key `llm.url`."""


def language_model_flags(context: typer.Context) -> dict[str, Any]:
    """The options that were given, as keys of the event."""
    given = borrowed(context, language_model_options)
    return {
        name.replace("_", "."): value
        for name, value in given.items()
        if value not in (None, (), [])
    }
