package serve

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics have a registry of their own, so that a program may have several handlers.
type metrics struct {
	page         http.Handler
	requests     *prometheus.CounterVec
	seconds      prometheus.Histogram
	groupSizes   prometheus.Histogram
	failedInputs prometheus.Counter
	heard        prometheus.Counter
	loaded       prometheus.Gauge
}

func newMetrics(waiting func() int) metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	in := promauto.With(registry)
	in.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "gorgoseq_queue_inputs", Help: "Sentences and windows of sound whose search has not begun.",
	}, func() float64 { return float64(waiting()) })
	return metrics{
		page: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: in.NewCounterVec(prometheus.CounterOpts{
			Name: "gorgoseq_requests_total", Help: "Requests to translate or transcribe, by status. 499 is a client that left.",
		}, []string{"code"}),
		seconds: in.NewHistogram(prometheus.HistogramOpts{
			Name: "gorgoseq_request_duration_seconds", Help: "Time from the headers to the end of the answer, with status 200.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 2, 18),
		}),
		groupSizes: in.NewHistogram(prometheus.HistogramOpts{
			Name: "gorgoseq_group_inputs", Help: "Sentences or windows whose search began together.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 9),
		}),
		failedInputs: in.NewCounter(prometheus.CounterOpts{
			Name: "gorgoseq_failed_inputs_total", Help: "Inputs that got an error in place of a translation or a transcript.",
		}),
		heard: in.NewCounter(prometheus.CounterOpts{
			Name: "gorgoseq_transcribed_seconds_total", Help: "The length of the recordings that have been transcribed.",
		}),
		loaded: in.NewGauge(prometheus.GaugeOpts{
			Name: "gorgoseq_model_loaded_timestamp_seconds", Help: "When the model in use was taken up, in Unix time.",
		}),
	}
}
