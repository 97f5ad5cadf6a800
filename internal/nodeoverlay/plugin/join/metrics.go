package join

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const (
	metricPrefix    = "karpenter_cloudprovider_instance_type_offering_"
	priceMetric     = metricPrefix + "price_estimate"
	availableMetric = metricPrefix + "available"
)

type offeringKey struct{ instanceType, capacityType, zone string }

// quote is what the metrics say about one offering.
type quote struct {
	// price is 0 if there is none: that is what Karpenter reports for a price it does not know.
	price       float64
	line        int
	unavailable bool
}

// AddMetrics reads a scrape of Karpenter's metrics, in Prometheus's text format.
func (b *Builder) AddMetrics(file string, data []byte) error {
	samples, lines := keepSamples(data)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(samples))
	if parse, ok := errors.AsType[expfmt.ParseError](err); ok {
		return fmt.Errorf("%s:%d: %s", file, parse.Line, parse.Msg)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if len(families[priceMetric].GetMetric()) == 0 {
		return fmt.Errorf("%s has no sample of %s; save /metrics of the Karpenter replica that is the leader",
			file, priceMetric)
	}
	for _, name := range []string{priceMetric, availableMetric} {
		for i, sample := range families[name].GetMetric() {
			if err := b.addSample(name, sample, lines[name][i]); err != nil {
				return fmt.Errorf("%s:%d: %w", file, lines[name][i], err)
			}
		}
	}
	return nil
}

// keepSamples blanks every line but the samples of our two metrics, which are a
// small part of a scrape. It returns the line numbers of each metric's samples.
func keepSamples(data []byte) (samples []byte, lines map[string][]int) {
	lines = map[string][]int{}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		line = bytes.TrimSpace(line)
		end := bytes.IndexAny(line, "{ \t")
		if name := string(line[:max(end, 0)]); name == priceMetric || name == availableMetric {
			samples = append(samples, line...)
			lines[name] = append(lines[name], number)
		}
		samples = append(samples, '\n')
	}
	return samples, lines
}

func (b *Builder) addSample(metric string, sample *dto.Metric, line int) error {
	labels := map[string]string{}
	for _, pair := range sample.GetLabel() {
		labels[pair.GetName()] = pair.GetValue()
	}
	key := offeringKey{labels["instance_type"], labels["capacity_type"], labels["zone"]}
	if key.instanceType == "" || key.capacityType == "" {
		return errors.New("the sample needs the labels instance_type and capacity_type")
	}
	q, value := b.quotes[key], sample.GetUntyped().GetValue()
	switch {
	case metric == availableMetric:
		q.unavailable = q.unavailable || value == 0
	case !(value >= 0) || math.IsInf(value, 0):
		return nil
	case value == 0:
	case q.price != 0 && q.price != value:
		return fmt.Errorf("%s %s %s costs %v here and %v on line %d; use one scrape of one replica",
			key.instanceType, key.capacityType, key.zone, value, q.price, q.line)
	default:
		q.price = value
		q.line = line
	}
	b.quotes[key] = q
	return nil
}
