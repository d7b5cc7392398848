"""The command line's grammar and its entry point."""

import argparse
import io
import multiprocessing
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ..errors import GridlensError
from ..logs import log_unexpected
from .progress import TerminalProgress

# The kind of run whose settings a command takes, and the one engine that it is for, if any.
_WITH_SETTINGS = {
    "train": ("train", ""),
    "evaluate": ("train", ""),
    "sweep": ("sweep", "distil"),
    "ablate": ("study", "ensemble"),
    "layers": ("study", "entropy"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See {self.prog} --help.\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version  # slow to import, and rarely wanted

        print(f"Gridlens {version('gridlens')}")
        parser.exit()


def _commands() -> tuple[_Parser, dict[str, _Parser]]:
    top = _Parser(prog="gridlens-cli", description="Few-shot classification of equipment photos.")
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    group = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, project: bool = True) -> _Parser:
        parser = group.add_parser(name, help=summary, description=summary)
        parser.set_defaults(command=name.replace("-", "_"))
        if project:
            parser.add_argument("project", type=Path, metavar="PROJECT")
        return parser

    def csv_options(parser: _Parser) -> None:
        parser.add_argument("--csv", required=True, metavar="OUT", help="a file, or - for stdout")
        parser.add_argument("--excel", action="store_true", help="mark the file as UTF-8 for Excel")

    def table_options(parser: _Parser) -> None:
        parser.add_argument("--json", action="store_true")
        parser.add_argument("--csv", metavar="OUT", help="also write every figure to this file")

    def engine_option(parser: _Parser) -> None:
        parser.add_argument("--engine", default="instant", metavar="NAME")

    parser = command("classify", "classify photos from a folder of examples", project=False)
    parser.add_argument("--examples", required=True, metavar="DIR", help="one folder per class")
    parser.add_argument("photos", nargs="+", metavar="PHOTOS")
    csv_options(parser)
    engine_option(parser)

    parser = command("add", "add photos to a project, creating it if absent")
    parser.add_argument("paths", nargs="*", metavar="PATH")
    parser.add_argument("--labels", metavar="TABLE", help="CSV, TSV or Excel: files and classes")
    parser.add_argument("--label-column", metavar="HEADING", help="if the table leaves doubt")
    parser.add_argument("--classes", metavar="LIST", help="class names, with descriptions")
    parser.add_argument("--boxes", metavar="FILE", help="COCO, or a VOC or YOLO file or folder")
    parser.add_argument(
        "--labels-from-folders", action="store_true", help="sub-folders name the classes"
    )

    parser.add_argument("--innermost", action="store_true", help="the deepest folders name them")

    command("merge", "take in a colleague's project, or a class pack").add_argument(
        "other", metavar="OTHER"
    )
    command("check", "find duplicates, doubtful labels and poor photos").add_argument(
        "--json", action="store_true"
    )
    parser = command("split", "deal the labelled items into train, validation and test")
    parser.add_argument("--by", choices=["item", "class"], default="item")
    parser.add_argument("--validation", type=int, metavar="PERCENT", help="15, or 16 by class")
    parser.add_argument("--test", type=int, metavar="PERCENT", help="15, or 20 by class")
    parser.add_argument(
        "--together", choices=["folder", "asset"], help="also keep each in one part"
    )
    parser.add_argument("--seed", type=int, default=0)

    parser = command("label", "give photos of a project a class")
    parser.add_argument("name", metavar="CLASS")
    parser.add_argument("photos", nargs="+", metavar="PHOTO")

    parser = command("suggest", "list unlabelled photos, the most useful to label first")
    parser.add_argument("--count", type=int, default=10, metavar="N", help="how many (10)")
    parser.add_argument("--like", metavar="PHOTO", help="list those most like this one instead")
    parser.add_argument("--json", action="store_true", help="also gives the box of each region")

    parser = command("find", "propose regions in the photos that have none")
    parser.add_argument("--coco", metavar="OUT", help="write every proposal, with its score")
    parser.add_argument("--keep", action="store_true", help="add the likely ones to the project")

    parser = command("defect", "mark a class as a defect, or as healthy")
    parser.add_argument("name", metavar="CLASS")
    severities = "low", "medium", "high", "critical", "none"
    parser.add_argument("--severity", choices=severities, default="medium", type=str.lower)

    command("status", "count photos and labels").add_argument("--json", action="store_true")
    engine_option(command("train", "fit or train a model, store it and make it the active one"))

    parser = command("sweep", "try the distillation's alphas, and run its ablation")
    parser.add_argument("--adopt", action="store_true", help="use the best alphas from now on")
    table_options(parser)

    table_options(command("ablate", "score the ensemble with other backbones, blocks and layers"))

    parser = command("layers", "measure the entropy and the accuracy of each layer")
    parser.add_argument("--class", dest="of_class", metavar="NAME", help="this class's entropy")
    parser.add_argument("--photo", metavar="PHOTO", help="this photo's entropy")
    table_options(parser)

    command("runs", "list training runs, sweeps and studies").add_argument(
        "--json", action="store_true"
    )
    command("use", "choose the model that makes the predictions").add_argument(
        "model", metavar="MODEL", help="a run's number, an engine, or an exported student's file"
    )

    parser = command("export", "write a model, data set, class pack, report, boxes or copies")
    parser.add_argument("what", choices=["model", "dataset", "pack", "report", "boxes", "folders"])
    parser.add_argument("out", metavar="OUT")
    parser.add_argument("--run", type=int, metavar="N", help="not the active model; 0 is Instant")
    parser.add_argument("--keep-metadata", action="store_true", help="GPS and serial numbers too")
    parser.add_argument("--credit", default="", metavar="TEXT", help="for a data set's card")
    scopes, forms = ("findings", "confirmed", "all"), ("coco", "voc", "yolo")
    parser.add_argument("--scope", choices=scopes, default=scopes[0], help="of a report or folders")
    parser.add_argument(
        "--format", choices=forms, default=forms[0], type=str.lower, help="of boxes"
    )

    summary = "predict a project's photos, or other photos without adding them"
    parser = command("predict", summary, project=False)
    parser.add_argument("project", type=Path, metavar="PROJECT_OR_ONNX")
    parser.add_argument("photos", nargs="*", metavar="PHOTOS")
    csv_options(parser)

    parser = command("evaluate", "measure accuracy on unseen labels", project=False)
    parser.add_argument("source", metavar="PROJECT_OR_DIR")
    parser.add_argument("--engine", nargs="+", default=["instant"], metavar="NAME", help="or all")
    parser.add_argument("--ways", type=int, default=5, metavar="N", help="classes an episode (5)")
    parser.add_argument("--shots", type=int, nargs="+", metavar="K", help="examples a class (1 5)")
    parser.add_argument("--episodes", type=int, default=200, metavar="E", help="how many (200)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")

    command("relink", "find moved photos by content").add_argument("folder", metavar="FOLDER")

    command("restore", "write a project's automatic backup as a new file beside it")

    parser = command("weights", "install model packs or weights from a folder", project=False)
    parser.add_argument("folder", metavar="FOLDER")
    parser = command("pack-models", "save timm models for an offline computer", project=False)
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument("names", nargs="+", metavar="NAME")
    return top, dict(group.choices)


def _add_settings(parser: _Parser, kind: str, engine: str) -> None:
    from ..training import TRAINERS  # slow to import, so only for the commands that train

    for trainer in [TRAINERS[engine]] if engine else TRAINERS.values():
        group = parser.add_argument_group(f"settings of {trainer.name}, all optional")
        shared = []
        for option in (each for each in trainer.options if each.only_for in (None, kind)):
            flag = f"--{option.name.replace('_', '-')}"
            try:
                group.add_argument(
                    flag,
                    dest=f"setting_{option.name}",
                    nargs="+" if option.many else None,
                    metavar="|".join(option.choices) or ("NAME" if option.kind is str else "N"),
                    help=option.help,
                )
            except argparse.ArgumentError:
                shared.append(flag)
        group.description = f"also {', '.join(shared)}" if shared else None


def main(arguments: Sequence[str] | None = None) -> int:
    multiprocessing.freeze_support()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    words = list(sys.argv[1:] if arguments is None else arguments)
    top, parsers = _commands()
    if words and words[0] in _WITH_SETTINGS:
        _add_settings(parsers[words[0]], *_WITH_SETTINGS[words[0]])
    if words and words[0] in parsers:  # lets options stand between a command's paths
        options = parsers[words[0]].parse_intermixed_args(words[1:])
    else:
        options = top.parse_args(words)
    if options.command == "add" and not (
        options.paths or options.labels or options.classes or options.boxes
    ):
        parsers["add"].error("name a PATH to add, or --labels, --classes or --boxes")
    if options.command == "find" and not (options.coco or options.keep):
        parsers["find"].error("give --coco, --keep or both")

    try:
        from . import commands  # after parsing, so that --help answers at once

        with TerminalProgress() as progress:
            getattr(commands, options.command)(options, progress)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (GridlensError, OSError) as error:
        print("error:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("error: interrupted. What was already saved is kept.", file=sys.stderr)
        return 130
    except Exception as error:
        print("error:", " ".join(log_unexpected(error).splitlines()), file=sys.stderr)
        return 1
    return 0
