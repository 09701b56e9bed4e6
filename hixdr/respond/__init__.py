"""From an incident to an action: the policy proposes, the gate decides, the actuators act."""
