package kernel

func fastestRoutines() routines[float32] { return goRoutines[float32]() }
