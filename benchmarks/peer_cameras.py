"""PyBullet's and MuJoCo's CPU renderers, drawing a world's solids. camera_speed.py times them.

Each gets its best case: one merged mesh without the faces that floor and ceiling hide, no
textures, shadows, antialiasing or segmentation, and colour and depth from a single pass. Depth is
left as the depth buffer holds it, and is turned into metres outside the timing.
"""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drone_sim.camera import FAR_M
from drone_sim.world import World
from ttql_ros.vehicle import Pose

NEAR_M = 0.05


def mesh(world: World) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return vertices and triangles, which are counter-clockwise from outside."""
    vertices: list[tuple[float, float, float]] = []
    triangles: list[tuple[int, int, int]] = []

    def add(corners_m: Any, *heights_m: float) -> int:
        first = len(vertices)
        vertices.extend((x_m, y_m, z_m) for z_m in heights_m for x_m, y_m in corners_m)
        return first

    def fan(first: int, corners: int, facing_up: bool) -> None:
        for i in range(first + 1, first + corners - 1):
            triangles.append((first, i, i + 1) if facing_up else (first, i + 1, i))

    for corners_m, bottom_m, top_m, _ in world.solids():
        n, low = len(corners_m), add(corners_m, bottom_m, min(top_m, world.ceiling_m))
        for i in range(n):
            a, b = low + i, low + (i + 1) % n
            triangles += [(a, b, b + n), (a, b + n, a + n)]
        if bottom_m > 0:
            fan(low, n, facing_up=False)
        if top_m < world.ceiling_m:
            fan(low + n, n, facing_up=True)
    (west, south, _), (east, north, _) = np.min(vertices, axis=0), np.max(vertices, axis=0)
    outline = [(west, south), (east, south), (east, north), (west, north)]
    fan(add(outline, 0.0), 4, facing_up=True)
    fan(add(outline, world.ceiling_m), 4, facing_up=False)
    return np.array(vertices), np.array(triangles)


def _heading(pose: Pose) -> NDArray[np.float64]:
    return np.array([math.cos(pose.yaw_rad), math.sin(pose.yaw_rad), 0.0])


class PyBullet:
    """TinyRenderer, which has one thread."""

    def __init__(self, world: World, focal_px: float, width: int, height: int) -> None:
        import pybullet

        if not pybullet.isNumpyEnabled():
            raise SystemExit("This PyBullet was built without NumPy, which would slow it unfairly.")
        self._api, self._size = pybullet, (width, height)
        pybullet.connect(pybullet.DIRECT)
        vertices, triangles = mesh(world)
        shape = pybullet.createVisualShape(
            pybullet.GEOM_MESH, vertices=vertices.tolist(), indices=triangles.ravel().tolist()
        )
        pybullet.createMultiBody(baseVisualShapeIndex=shape)
        # TinyRenderer samples each pixel at a corner, so its window moves by half a pixel.
        pixel_m = NEAR_M / focal_px
        sides = 1 - width, 1 + width, 1 - height, 1 + height
        self._projection = pybullet.computeProjectionMatrix(
            *(side / 2 * pixel_m for side in sides), NEAR_M, FAR_M
        )

    def draw(self, pose: Pose) -> tuple[Any, Any]:
        api, eye = self._api, pose[:3]
        view = api.computeViewMatrix(eye, _heading(pose) + eye, (0, 0, 1))
        flags = api.ER_NO_SEGMENTATION_MASK
        return api.getCameraImage(
            *self._size,
            view,
            self._projection,
            shadow=0,
            flags=flags,
            renderer=api.ER_TINY_RENDERER,
        )[2:4]

    def depth_m(self, pose: Pose) -> NDArray[np.float64]:
        buffer = np.asarray(self.draw(pose)[1], np.float64)
        return FAR_M * NEAR_M / (FAR_M - (FAR_M - NEAR_M) * buffer)

    def close(self) -> None:
        self._api.disconnect()


class MuJoCo:
    """The OpenGL renderer on Mesa's llvmpipe, which rasterises in the calling thread."""

    def __init__(self, world: World, focal_px: float, width: int, height: int) -> None:
        os.environ.update(MUJOCO_GL="osmesa", LP_NUM_THREADS="0")
        import mujoco

        self._api = mujoco
        vertices, triangles = (" ".join(map(str, each.ravel())) for each in mesh(world))
        fovy_deg = math.degrees(2 * math.atan(height / 2 / focal_px))
        model = mujoco.MjModel.from_xml_string(f"""
            <mujoco>
              <statistic extent="1"/>
              <visual>
                <global offwidth="{width}" offheight="{height}" fovy="{fovy_deg}"/>
                <quality offsamples="0" shadowsize="0"/>
                <map znear="{NEAR_M}" zfar="{FAR_M}"/>
              </visual>
              <asset>
                <mesh name="all" inertia="shell" vertex="{vertices}" face="{triangles}"/>
              </asset>
              <worldbody><geom type="mesh" mesh="all" contype="0" conaffinity="0"/></worldbody>
            </mujoco>""")
        data = mujoco.MjData(model)
        mujoco.mj_forward(model, data)
        self._gl = mujoco.GLContext(width, height)
        self._gl.make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene = mujoco.MjvScene(model, maxgeom=10)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, data, mujoco.MjvOption(), None, mujoco.MjvCamera(), everything, self._scene
        )
        for effect in ("SHADOW", "REFLECTION", "SKYBOX", "HAZE", "FOG"):
            self._scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{effect}")] = False
        self._viewport = mujoco.MjrRect(0, 0, width, height)
        self._pictures = (
            np.empty((height, width, 3), np.uint8),
            np.empty((height, width), np.float32),
        )

    def draw(self, pose: Pose) -> tuple[Any, Any]:
        heading = _heading(pose)
        for eye in self._scene.camera:
            eye.pos, eye.forward, eye.up = pose[:3], heading, (0, 0, 1)
        self._api.mjr_render(self._viewport, self._scene, self._context)
        self._api.mjr_readPixels(*self._pictures, self._viewport, self._context)
        return self._pictures

    def depth_m(self, pose: Pose) -> NDArray[np.float64]:
        buffer = np.asarray(self.draw(pose)[1][::-1], np.float64)
        return FAR_M * NEAR_M / (FAR_M - (FAR_M - NEAR_M) * buffer)

    def close(self) -> None:
        self._context.free()
        self._gl.free()
