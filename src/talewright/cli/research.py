"""The `eval` command."""

from pathlib import Path
from typing import Annotated

import typer

from talewright.cli.tables import print_json, print_line
from talewright.cli.training import Library, settings_from


def evaluate(
    job: Annotated[str, typer.Argument(help="What to score, such as tell, illustrate or speakers.")],
    method: Annotated[str, typer.Option(help="Which of the job's methods.")] = "default",
    data: Annotated[Path | None, typer.Option(help="A data set, as its makers publish it.")] = None,
    split: Annotated[str | None, typer.Option(help="The part of the data to score.")] = None,
    limit: Annotated[int | None, typer.Option(help="The most examples to score.")] = None,
    model: Annotated[
        str | None, typer.Option(help="A trained model's folder, or the writer to score.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting of the job or method. Repeatable."),
    ] = None,
    plots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For detect: a folder for its curves and analyses.")
    ] = None,
    library: Library = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score a method at a job, with confidence intervals."""
    import talewright

    result = talewright.evaluate(
        job,
        method,
        data,
        split=split,
        limit=limit,
        model=model,
        settings=settings_from(changes),
        plots=plots,
        library=library,
    )
    if as_json:
        print_json(result)
        return
    print(f"{result.job}, by {result.method}: {result.examples:,} examples in {result.seconds:.1f} s")
    if result.left_out:
        print(f"  {result.left_out:,} more were left out, because the model was trained on them.")
    width = max(map(len, result.metrics))
    for name, value in result.metrics.items():
        interval = result.intervals.get(name)
        spread = f"  (95%: {interval[0]:.3f} to {interval[1]:.3f})" if interval else ""
        print_line(f"  {name:{width}}  {value:.3f}{spread}")
