"""InterAug in plain NumPy, one pose at a time, written apart from the batched code that it checks."""

import numpy as np

PARENTS = [-1, 0, 1, 2, 0, 4, 5, 0, 7, 8, 9, 8, 11, 12, 8, 14, 15]
UPPER = (9, 10, 12, 13, 15, 16)
REST = {3: (0.2, 1, 0.7), 6: (-0.2, 1, 0.7), 13: (-1, 0.6, 0.6), 16: (1, 0.6, 0.6)}  # of each hinge's parent


def unit(vector):
    return vector / np.linalg.norm(vector)


def rotation(axis_angle):
    angle = np.linalg.norm(axis_angle)
    x, y, z = axis_angle / max(angle, 1e-12)
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + np.sin(angle) * skew + (1 - np.cos(angle)) * skew @ skew


def turn_between(start, end, fraction=1.0):
    axis = np.cross(start, end)
    sine = np.linalg.norm(axis)
    return rotation(axis / max(sine, 1e-12) * np.arctan2(sine, start @ end) * fraction)


def torso_frame(pose, right, left):
    x, down = unit(pose[right] - pose[left]), pose[7] - pose[8]
    y = unit(down - (down @ x) * x)
    return np.stack([x, y, np.cross(x, y)], 1)


def to_local(pose):
    lower, upper = torso_frame(pose, 1, 4), torso_frame(pose, 14, 11)
    directions, lengths = np.zeros((17, 3)), np.zeros(17)
    for joint in range(1, 17):
        bone = pose[joint] - pose[PARENTS[joint]]
        lengths[joint] = np.linalg.norm(bone)
        directions[joint] = (upper if joint in UPPER else lower).T @ unit(bone)
        if joint in REST:
            directions[joint] = (
                turn_between(directions[joint - 1], unit(np.array(REST[joint]))) @ directions[joint]
            )
    return pose[0], lower, directions, lengths


def to_pose(root, orientation, directions, lengths):
    body = np.zeros((17, 3))
    for joint in sorted(range(1, 17), key=lambda joint: joint in UPPER):
        direction = directions[joint]
        if joint in REST:
            direction = turn_between(unit(np.array(REST[joint])), directions[joint - 1]) @ direction
        if joint in UPPER:
            direction = torso_frame(body, 14, 11) @ direction
        body[joint] = body[PARENTS[joint]] + lengths[joint] * direction
    return body @ orientation.T + root


def between(start, end, fraction, lengths):
    """`start` and `end` are results of `to_local`."""
    turn = start[1].T @ end[1]
    axis = np.array([turn[2, 1] - turn[1, 2], turn[0, 2] - turn[2, 0], turn[1, 0] - turn[0, 1]])
    angle = np.arctan2(np.linalg.norm(axis), np.trace(turn) - 1)
    orientation = start[1] @ rotation(axis / max(np.linalg.norm(axis), 1e-12) * angle * fraction)
    directions = np.array([turn_between(a, b, fraction) @ a for a, b in zip(start[2], end[2], strict=True)])
    return to_pose(start[0] + fraction * (end[0] - start[0]), orientation, directions, lengths)


def cell(direction, step, left):
    x, y, z = direction
    rows = 180 // step
    row = min(int(np.degrees(np.arccos(np.clip(y, -1, 1))) // step), rows - 1)
    return row * 2 * rows + min(
        int((np.degrees(np.arctan2(-x if left else x, z)) + 180) // step), 2 * rows - 1
    )


def within_limits(pose, attached, hinged):
    directions = to_local(pose)[2]
    if not all(attached[0, cell(directions[9], 3, left)] for left in (False, True)):
        return False
    for limb, parent, left in ((0, 15, False), (0, 12, True), (1, 2, False), (1, 5, True)):
        if not attached[1 + limb, cell(directions[parent], 3, left)]:
            return False
        if not hinged[limb, cell(directions[parent], 15, left), cell(directions[parent + 1], 6, left)]:
            return False
    return True


def project(pose, camera):
    """`camera` is one of MMPose's Human3.6M calibrations, and `pose` is in the world."""
    seen = (pose - camera['T'][:, 0]) @ camera['R']
    xy = seen[:, :2] / seen[:, 2:]
    r2, (k1, k2, k3), p = (xy**2).sum(1, keepdims=True), camera['k'][:, 0], camera['p'][::-1, 0]
    distorted = xy * (1 + k1 * r2 + k2 * r2**2 + k3 * r2**3 + (xy @ p)[:, None]) + r2 * p
    return distorted * camera['f'][:, 0] + camera['c'][:, 0]


def generate(poses, attached, hinged, cameras, keyframes, rng, steps=20, max_tries=50):
    """One sequence: its poses, and their pixels in each camera."""
    current = to_local(poses[rng.integers(len(poses))])
    lengths, motion = current[3], []
    for _ in range(keyframes):
        for attempt in range(max_tries + 1):
            target = to_local(poses[rng.integers(len(poses))]) if attempt < max_tries else current
            segment = []
            for step in range(1, steps + 1):
                segment.append(between(current, target, step / steps, lengths))
                if attempt < max_tries and not within_limits(segment[-1], attached, hinged):
                    break
            else:
                break
        motion += segment
        current = target
    return np.array(motion), np.array([[project(pose, camera) for pose in motion] for camera in cameras])
