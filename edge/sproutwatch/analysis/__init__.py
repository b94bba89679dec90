"""Running the model over pictures: a rig's, a recording's, or an old experiment's."""
