"""The learner's services: pause, resume and save."""

from rclpy.node import Node
from std_srvs.srv import Trigger

from ttql_agent.runs.watcher import LiveRun
from ttql_ros.errors import TtqlError


class LearnerServices:
    """Each is safe to repeat. Spin the node only between steps, when the run can be saved."""

    def __init__(self, node: Node, guarded: bool) -> None:
        self.paused = False
        self.pause_is_due = False
        """A resume doesn't clear this, so it can't hide a pause that must stop a drone."""
        self.run: LiveRun | None = None
        self._guarded = guarded
        node.create_service(Trigger, "learner/pause", self._on_pause)
        node.create_service(Trigger, "learner/resume", self._on_resume)
        node.create_service(Trigger, "learner/save", self._on_save)

    def _on_pause(self, _: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
        self.paused = self.pause_is_due = True
        text = "Paused. The guard holds the drone." if self._guarded else "Paused."
        return Trigger.Response(success=True, message=text)

    def _on_resume(self, _: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
        text = "Resumed. The drone waits for `ttql guard enable`." if self._guarded else "Resumed."
        text, self.paused = text if self.paused else "The run is not paused.", False
        return Trigger.Response(success=True, message=text)

    def _on_save(self, _: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
        if self.run is None:
            return Trigger.Response(message="the run has not taken a step yet.")
        try:
            return Trigger.Response(success=True, message=f"Saved: {self.run.save()}")
        except (TtqlError, OSError) as error:  # A full disk is no reason to end the run.
            return Trigger.Response(message=str(error))
