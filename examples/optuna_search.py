"""Tune two settings with Optuna, which ends a trial early if it lags behind the others."""

import argparse
from functools import partial
from statistics import fmean

import optuna

import nocross
from nocross.train import train


def objective(trial, steps):
    def report(progress):
        if progress.strength:  # the win rate against a fixed opponent, at each gate
            trial.report(fmean(progress.strength.values()), progress.steps)
            if trial.should_prune():
                raise optuna.TrialPruned

    run = train(
        steps=steps,
        seed=trial.number,
        learning_rate=trial.suggest_float("learning_rate", 1e-4, 2e-2, log=True),
        ent_coef=trial.suggest_float("ent_coef", 1e-3, 1e-1, log=True),
        on_progress=report,
    )
    return nocross.benchmark(run.policy, effort=0.25, seed=trial.number).rating


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--steps", type=int, default=80_000)
    args = parser.parse_args()
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(partial(objective, steps=args.steps), n_trials=args.trials)
    best = " ".join(f"--set {name}={value:.3g}" for name, value in study.best_params.items())
    # The best of many trials is partly lucky, so check it on seeds that none of them had.
    print(f"The best trial rates {study.best_value:.0f}. Check it with:")
    print(f"nocross train --steps {args.steps} --seed {args.trials} --seeds 5 {best}")
