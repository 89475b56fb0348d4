"""A callback that costs `SelfPlayPPO` nothing."""

from collections.abc import Iterator

from stable_baselines3.common.callbacks import BaseCallback, CallbackList


class UpdateCallback(BaseCallback):
    """An SB3 callback that reads no observation, and that also hears of each update.

    Under `SelfPlayPPO` it gets all of SB3's events, but must not rely on observations, masks or
    `infos`, whether in `locals` or in the buffer. In return the model need not make them.
    """

    def _on_step(self) -> bool:
        return True

    def on_update(self, figures: dict[str, float]) -> bool:
        """Hear that the network has learnt from a rollout. No game has moved on since.

        Args:
            figures: The update's `policy_loss`, `value_loss`, `loss`, `entropy`, `approx_kl`,
                `clip_fraction`, `explained_variance` and `learning_rate`. If whole games of
                self-play ended, also their `game_length` and the share `first_player_wins`.

        Returns:
            Whether to go on learning.
        """
        return True


def update_callbacks(callback: BaseCallback) -> Iterator[UpdateCallback]:
    """Yield the callback itself if it is an `UpdateCallback`, or those that it lists."""
    if isinstance(callback, UpdateCallback):
        yield callback
    elif isinstance(callback, CallbackList):
        for member in callback.callbacks:
            yield from update_callbacks(member)
