"""The rig file, which says what a real rig's codes and ports mean."""
