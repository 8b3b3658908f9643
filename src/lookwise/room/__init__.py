"""Where everyone in a wide view looks: from keypoints to gaze."""
