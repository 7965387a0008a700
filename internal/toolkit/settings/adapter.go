package settings

const (
	// adapterRateFactor is about how many times a whole model's rate suits an adapter.
	adapterRateFactor = 10
	// highestAdapterRate bounds that for a model that was trained here, whose rate is high already.
	highestAdapterRate = 0.003
)

// rateFollowing returns the rate for a run that starts or stops being an adapter's, given the one that it inherits.
func rateFollowing(s, model Settings) float64 {
	switch {
	case s.LoRA > 0 && model.LoRA == 0:
		return max(s.Rate, min(adapterRateFactor*s.Rate, highestAdapterRate))
	case s.LoRA == 0 && model.LoRA > 0 && s.Rate == model.Rate:
		return s.Rate / adapterRateFactor
	}
	return s.Rate
}

// WithoutAdapter returns the settings of the whole model that an adapter is merged into.
func WithoutAdapter(adapter Settings) Settings {
	s := adapter
	s.LoRA = 0
	s.Rate = rateFollowing(s, adapter)
	return s
}

// WithAdapter returns the settings that an adapter of a model has by default.
func WithAdapter(model Settings, rank int) Settings {
	s := model
	s.LoRA = rank
	s.Rate = rateFollowing(s, model)
	return s
}
