"""`tickboard cards`: check cards, run scenarios, and measure balance."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tickboard.cli import common
from tickboard.core.errors import FormatError, InvalidArgument, reading
from tickboard.core.files import image_bytes, write_file

if TYPE_CHECKING:
    from tickboard.cards import BalanceReport, Card, Deck, Library, MatrixReport

group = common.command_group("Check your cards, test them in scenarios, and balance decks.")

ExtraCards = Annotated[
    list[Path] | None,
    typer.Option("--cards", metavar="EXTRA.toml", help="Your own cards and decks; repeatable."),
]
ReportFile = Annotated[
    Path | None, typer.Option("-o", "--output", help="Also write a .csv, or a .png chart.")
]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]


def _card_row(library: "Library", card: "Card") -> dict[str, Any]:
    return {
        "name": card.name,
        "type": card.type,
        "class": card.hero_class,
        "cost": card.cost,
        "stats": f"{card.attack}/{card.health}" if card.health else None,
        "tribe": card.tribe,
        "text": library.text(card.name),
    }


def _deck_row(deck: "Deck") -> dict[str, Any]:
    text = f"A legal deck of {len(deck.cards)} cards."
    return {"name": deck.name, "type": "deck", "class": deck.hero_class, "text": text}


@group.command("list")
def list_cards(cards: ExtraCards = None, as_json: common.Json = False) -> None:
    """Show every card, with its rules text."""
    from tickboard.cards import load_cards

    library = load_cards(*cards or ())
    rows = ({"number": library.number(card.name), **_card_row(library, card)} for card in library)
    common.report(rows, as_json)


@group.command()
def check(
    given: Annotated[
        str, typer.Argument(metavar="FILE", help="Cards (.toml), a deck list, or a deck code.")
    ],
    cards: ExtraCards = None,
    as_json: common.Json = False,
) -> None:
    """Validate cards and decks, and show how they were understood."""
    from tickboard.cards import load_cards

    file = Path(given)
    if file.suffix.lower() == ".json":
        raise InvalidArgument("scenarios are run by `tickboard cards scenario`", file=file)
    known = load_cards(*cards or ())
    if file.suffix.lower() != ".toml":
        deck = known.deck(given) if _is_code(given) else known.read_deck(file)
        rows = [_deck_row(deck) | {"cards": deck.cards}]
        common.report(rows, as_json, ["name", "type", "class", "text"])
        return
    library = load_cards(*cards or (), file)
    rows = [_card_row(library, card) | {"replaces": card.name in known} for card in library._added]
    rows += map(_deck_row, library._added_decks)
    if not rows:
        raise InvalidArgument("it has no [[card]] and no [[deck]]", file=file)
    common.report(rows, as_json, ["name", "type", "class", "cost", "stats", "replaces", "text"])


@group.command("deck")
def show_deck(
    given: Annotated[str, typer.Argument(metavar="DECK", help="A deck's name, code or file.")],
    cards: ExtraCards = None,
    as_code: Annotated[bool, typer.Option("--code", help="Print only its code.")] = False,
    as_json: common.Json = False,
) -> None:
    """Print a deck as a list, with its code."""
    from tickboard.cards import load_cards

    library = load_cards(*cards or ())
    deck = _deck(library, given)
    try:
        code: str | None = library.deck_code(deck)
    except InvalidArgument:
        if as_code:
            raise
        code = None
    if as_json:
        row = {"name": deck.name, "class": deck.hero_class, "cards": deck.cards, "code": code}
        common.report([row], as_json)
    elif as_code:
        print(code)
    else:
        copies = Counter(sorted(deck.cards, key=lambda name: library[name].cost))
        lines = [f"Name: {deck.name}", f"Class: {deck.hero_class}"]
        lines += [f"{count}x ({library[name].cost}) {name}" for name, count in copies.items()]
        print(common.printable("\n".join(lines + [f"{code}"] * bool(code))))


@group.command()
def scenario(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Scenarios, as JSON.")],
    cards: ExtraCards = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show how each step resolved, as a tree.")
    ] = False,
    only: Annotated[
        list[str] | None, typer.Option("--id", help="Run only this scenario; repeatable.")
    ] = None,
    seed: common.Seed = None,
    as_json: common.Json = False,
) -> None:
    """Play scenarios, and check how each ends."""
    from tickboard.cards import load_cards, read_scenarios, run_scenario
    from tickboard.core.checks import check_seed, look_up

    library, scenarios = load_cards(*cards or ()), read_scenarios(file)
    seed, failed, malformed = check_seed(seed or 0), 0, list[FormatError]()
    if only:
        by_id = {str(known["id"]): known for known in scenarios}
        scenarios = [look_up("scenario", name, by_id) for name in only]

    def rows() -> Iterator[dict[str, Any]]:
        nonlocal failed
        for given in scenarios:
            try:
                with reading(file):
                    result = run_scenario(given, library, seed)
            except FormatError as error:
                malformed.append(error)
                continue
            failed += not result.passed
            row: dict[str, Any] = {"id": result.id, "passed": result.passed}
            row |= {"actual": result.actual, "failures": result.failures}
            if as_json:
                yield row | ({"explanation": result.explanation} if explain else {})
                continue
            if explain:
                heading = ": ".join(filter(None, [str(result.id), result.title]))
                print(common.printable(f"== {heading}\n{result.explanation}\n"))
            unchecked = "" if given.get("expect") else json.dumps(result.actual, ensure_ascii=False)
            yield row | {"details": "; ".join(result.failures) or unchecked}

    common.report(rows(), as_json, ["id", "passed", "details"])
    if failed:
        common.warn(f"{file}: {failed} of {len(scenarios)} scenarios", "failed")
    for error in malformed[:-1]:
        common.warn(str(error), "error")
    if malformed:
        raise malformed[-1]
    if failed:
        raise typer.Exit(common.CHECK_FAILED)


@group.command()
def balance(
    deck_a: Annotated[str, typer.Argument(metavar="DECK_A", help="A deck's name, code or file.")],
    deck_b: Annotated[str, typer.Argument(metavar="DECK_B", help="Its opponent.")],
    games: Annotated[int, typer.Option(help="How many games to play.")] = 1000,
    bots: common.Bots = "greedy,greedy",
    threads: common.Threads = 1,
    cluster: common.Cluster = None,
    cards: ExtraCards = None,
    seed: common.Seed = None,
    output: ReportFile = None,
    as_csv: Csv = False,
    as_json: common.Json = False,
) -> None:
    """Let bots play two decks, and report win rates."""
    import tickboard.cards

    _check_output(output, as_csv, as_json)
    library = tickboard.cards.load_cards(*cards or ())
    with common.progress("Playing", games) as show:
        report = tickboard.cards.balance(
            _deck(library, deck_a),
            _deck(library, deck_b),
            games,
            bots=common.bot_names(bots),
            cards=library,
            seed=seed or 0,
            threads=threads,
            cluster=cluster,
            progress=show,
        )
    if not _write(report, output, as_csv, as_json):
        _print_tables(report)


@group.command()
def matrix(
    decks: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DECK]...", help="Names, codes or files. By default, every deck."),
    ] = None,
    games: Annotated[int, typer.Option(help="How many games each pair plays.")] = 200,
    bots: Annotated[str, typer.Option(help="The bot that plays every deck.")] = "greedy",
    threads: common.Threads = 1,
    cluster: common.Cluster = None,
    cards: ExtraCards = None,
    seed: common.Seed = None,
    output: ReportFile = None,
    as_csv: Csv = False,
    as_json: common.Json = False,
) -> None:
    """Let a bot play every pair of decks, and report win rates."""
    import tickboard.cards

    _check_output(output, as_csv, as_json)
    bot, *others = dict.fromkeys(common.bot_names(bots))
    if others:
        raise InvalidArgument("one bot plays every deck of a matrix, so that they compare")
    library = tickboard.cards.load_cards(*cards or ())
    legal = [_deck(library, deck) for deck in decks or library.decks]
    with common.progress("Playing", games * len(legal) * (len(legal) - 1) // 2) as show:
        report = tickboard.cards.matrix(
            legal,
            games,
            bot=bot,
            cards=library,
            seed=seed or 0,
            threads=threads,
            cluster=cluster,
            progress=show,
        )
    if not _write(report, output, as_csv, as_json):
        _print_matrix(report)


def _check_output(output: Path | None, as_csv: bool, as_json: bool) -> None:
    if as_csv and as_json:
        raise InvalidArgument("choose --csv or --json, not both")
    if output and output.suffix.lower() not in (".csv", ".png"):
        raise InvalidArgument("the report's name must end in .csv or .png", file=output)
    common.check_writable(output)


def _write(
    report: "BalanceReport | MatrixReport", output: Path | None, as_csv: bool, as_json: bool
) -> bool:
    """Returns whether it printed the report."""
    # The file comes first, as a reader such as `head` can end the command while it prints.
    if output and output.suffix.lower() == ".csv":
        write_file(output, f"\ufeff{report.to_csv()}")  # the mark tells Excel that it is UTF-8
    elif output:
        write_file(output, image_bytes(report.chart()))
    if as_json:
        common.report([report.to_dict()], as_json)
    elif as_csv:
        print(report.to_csv(), end="")
    return as_json or as_csv


def _is_code(given: str) -> bool:
    from tickboard.cards.language.deckcodes import code_in

    return bool(code_in(given)) and not os.path.isfile(given)


def _deck(library: "Library", given: str) -> "Deck":
    if _is_code(given):
        return library.deck(given)
    path = Path(given)
    if path.suffix.lower() == ".toml":
        raise InvalidArgument("give it as --cards, and then its decks by name", file=path)
    is_name = given.casefold() in map(str.casefold, library.decks)
    if not is_name and (path.suffix or path.name != given or path.is_file()):
        return library.read_deck(path)
    return library.deck(given)


def _print_tables(report: "BalanceReport") -> None:
    print(
        f"{report.games:,} games in {report.seconds:.2f} s; {report.draws:,} draws; "
        f"{report.mean_turns:.1f} turns on average. In brackets: 95% confidence intervals.\n"
    )
    decks = (
        {"deck": deck.name, "bot": deck.bot, "wins": deck.overall.wins, "win_rate": deck.overall}
        | {"going_first": deck.going_first, "going_second": deck.going_second}
        for deck in report.decks
    )
    common.report(decks, as_json=False)
    if report.first_player_advantage is not None:
        print(
            f"\nThe first player wins {report.first_player} of decided games: "
            f"an advantage of {100 * report.first_player_advantage:+.1f} points."
        )
    for deck in report.decks:
        print(f"\nCards of {common.printable(deck.name)}")
        cards = (
            {"card": card.name, "copies": card.copies}
            | {"drawn_in": card.drawn.games, "win_rate_when_drawn": card.drawn}
            | {"played_in": card.played.games, "win_rate_when_played": card.played}
            for card in deck.ranked()
        )
        common.report(cards, as_json=False)


def _print_matrix(report: "MatrixReport") -> None:
    print(
        f"{report.games:,} games for each pair, in {report.seconds:.2f} s. "
        "How often each deck beats the one with that number:\n"
    )
    order = report.ranked()
    rows = (
        {"#": place, "deck": report.decks[a], "overall": report.overall[a]}
        | {
            str(column): rate and f"{rate.wins / rate.games:.0%}"
            for column, rate in enumerate((report.rates[a][b] for b in order), 1)
        }
        for place, a in enumerate(order, 1)
    )
    common.report(rows, as_json=False)
