"""Run one contender on a goal set, and judge what it delivers. Prints one JSON line a goal, then the totals."""

import argparse
from functools import partial

from bench.command import add_run_options, execute, out_folder
from bench.contenders import CONTENDERS
from bench.contenders.attempt import Attempt
from bench.goalset import SETS, load
from bench.judge import judge, runner_for
from bench.results import goal_record, measure, require_fresh, totals


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.run", description=__doc__)
    parser.add_argument("contender", choices=CONTENDERS)
    add_run_options(parser)
    parser.add_argument("--goals", default="core", metavar="SET", help=f"{', '.join(SETS)}, or a file (default: core)")
    parser.add_argument("--tokens", type=int, default=0, help="what `sample` or `swarm` may write a goal")
    args = parser.parse_args(argv)
    goals, out = load(args.goals, args.only), out_folder(args.out)
    require_fresh(out, list(goals))
    results = []
    for name, goal in goals.items():
        runner_for(goal.packages, out)  # no model time is spent on a goal that cannot be judged
        attempt = Attempt(goal, out / name, args.url, args.limit, args.tokens)
        results.append(measure(attempt, CONTENDERS[args.contender], partial(judge, goal)))
        goal_record(out, name).write_text(goal.model_dump_json(), "utf-8")  # only now: it holds the hidden check
    print(f"{args.contender}: {totals(results)}; files in {out}")


if __name__ == "__main__":
    execute(main)
