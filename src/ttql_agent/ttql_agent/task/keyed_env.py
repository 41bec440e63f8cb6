"""The numbering of episodes that every environment here shares."""

from typing import Any

import gymnasium


class KeyedEnv(gymnasium.Env[Any, Any]):
    """An environment whose randomness depends on the seed, the episode and the step alone.

    `reset(seed=...)` starts episode 0 of that seed, and `reset()` the next episode.
    `reset(options={"episode": n})` jumps to episode n.
    """

    _seed: int | None = None
    _episode = -1

    def _next_episode(self, seed: int | None, options: dict[str, Any] | None) -> tuple[int, int]:
        """Return the seed and the number of the episode that this reset begins."""
        super().reset(seed=seed)
        if seed is not None:
            self._seed, self._episode = seed % 2**64, -1
        elif self._seed is None:
            self._seed = int(self.np_random.integers(2**32))
        self._episode = int((options or {}).get("episode", self._episode + 1))
        return self._seed, self._episode
