package join

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/tolerant"
)

// aws starts the labels that Karpenter's AWS provider gives an instance type.
const aws = "karpenter.k8s.aws/instance-"

// ec2Type is the part of EC2's InstanceTypeInfo that labels and capacity come from.
type ec2Type struct {
	InstanceType  string
	Hypervisor    string
	VCpuInfo      struct{ DefaultVCpus int64 }
	MemoryInfo    struct{ SizeInMiB int64 }
	ProcessorInfo struct {
		SupportedArchitectures   []string
		Manufacturer             string
		SustainedClockSpeedInGhz float64
	}
	InstanceStorageInfo struct {
		TotalSizeInGB int64
		NvmeSupport   string
	}
	EbsInfo struct {
		EbsOptimizedSupport string
		EbsOptimizedInfo    struct{ MaximumBandwidthInMbps int64 }
	}
	NetworkInfo struct {
		EncryptionInTransitSupported bool
		NetworkCards                 []struct{ BaselineBandwidthInGbps float64 }
		EfaInfo                      struct{ MaximumEfaInterfaces int64 }
	}
	GpuInfo                  struct{ Gpus []ec2Device }
	InferenceAcceleratorInfo struct{ Accelerators []ec2Device }
	NeuronInfo               struct{ NeuronDevices []ec2Device }
}

type ec2Device struct {
	Name, Manufacturer string
	Count              int64
	MemoryInfo         struct{ SizeInMiB int64 }
	CoreInfo           struct{ Count int64 }
}

// AddEC2 reads the output of `aws ec2 describe-instance-types`, as JSON or YAML, in one page or several.
func (b *Builder) AddEC2(file string, data []byte) error {
	pages, err := manifest.Parse(file, data)
	if err != nil {
		return err
	}
	count := 0
	for _, page := range pages {
		items, _ := page.Content["InstanceTypes"].([]any)
		for i, item := range items {
			content, _ := item.(map[string]any)
			info, err := tolerant.Decode[ec2Type](&unstructured.Unstructured{Object: content})
			if err == nil && info.InstanceType == "" {
				err = fmt.Errorf("entry %d has no InstanceType", i+1)
			}
			if err != nil {
				return &manifest.Error{Pos: page.Pos(fmt.Sprintf("InstanceTypes[%d]", i)), Message: err.Error()}
			}
			info.describe(b.describe(info.InstanceType))
			count++
		}
	}
	if count == 0 {
		return fmt.Errorf("%s has no list of InstanceTypes; save `aws ec2 describe-instance-types --output json`, without --query", file)
	}
	if next, _ := pages[len(pages)-1].Content["NextToken"].(string); next != "" {
		b.warnings = append(b.warnings, file+" ends with a NextToken, so it is only part of the listing")
	}
	return nil
}

func (info *ec2Type) describe(t *description) {
	number := func(label string, n int64) {
		if n > 0 {
			t.label(aws+label, strconv.FormatInt(n, 10))
		}
	}
	t.label(karpenterrules.OSLabel, "linux")
	for _, arch := range info.ProcessorInfo.SupportedArchitectures {
		if name, ok := map[string]string{"x86_64": "amd64", "arm64": "arm64"}[arch]; ok {
			t.label(karpenterrules.ArchLabel, name)
		}
	}
	t.label(aws+"hypervisor", info.Hypervisor)
	t.label(aws+"encryption-in-transit-supported", strconv.FormatBool(info.NetworkInfo.EncryptionInTransitSupported))
	t.label(aws+"cpu-manufacturer", labelValue(info.ProcessorInfo.Manufacturer))
	number("cpu", info.VCpuInfo.DefaultVCpus)
	number("memory", info.MemoryInfo.SizeInMiB)
	number("cpu-sustained-clock-speed-mhz", int64(math.Round(info.ProcessorInfo.SustainedClockSpeedInGhz*1000)))
	if info.InstanceStorageInfo.NvmeSupport != "unsupported" {
		number("local-nvme", info.InstanceStorageInfo.TotalSizeInGB)
	}
	if info.EbsInfo.EbsOptimizedSupport == "default" {
		number("ebs-bandwidth", info.EbsInfo.EbsOptimizedInfo.MaximumBandwidthInMbps)
	}
	gbps := 0.0
	for _, card := range info.NetworkInfo.NetworkCards {
		gbps += card.BaselineBandwidthInGbps
	}
	number("network-bandwidth", int64(math.Round(gbps*1000)))

	t.list("cpu", info.VCpuInfo.DefaultVCpus, "")
	t.list("memory", info.MemoryInfo.SizeInMiB, "Mi")
	t.list("vpc.amazonaws.com/efa", info.NetworkInfo.EfaInfo.MaximumEfaInterfaces, "")
	info.describeDevices(t)
}

func (info *ec2Type) describeDevices(t *description) {
	device := func(class string, d ec2Device) {
		t.label(aws+class+"-name", labelValue(d.Name))
		t.label(aws+class+"-manufacturer", labelValue(d.Manufacturer))
		t.label(aws+class+"-count", strconv.FormatInt(d.Count, 10))
	}
	if gpus := info.GpuInfo.Gpus; len(gpus) == 1 {
		device("gpu", gpus[0])
		t.label(aws+"gpu-memory", strconv.FormatInt(gpus[0].MemoryInfo.SizeInMiB, 10))
		if resource, ok := map[string]string{"NVIDIA": "nvidia.com/gpu", "AMD": "amd.com/gpu", "Habana": "habana.ai/gaudi"}[gpus[0].Manufacturer]; ok {
			t.list(resource, gpus[0].Count, "")
		}
	}
	if neurons := info.NeuronInfo.NeuronDevices; len(neurons) == 1 {
		d := neurons[0]
		d.Manufacturer = "aws"
		device("accelerator", d)
		t.list("aws.amazon.com/neuron", d.Count, "")
		t.list("aws.amazon.com/neuroncore", d.Count*d.CoreInfo.Count, "")
	} else if others := info.InferenceAcceleratorInfo.Accelerators; len(others) == 1 {
		device("accelerator", others[0])
	}
}

func labelValue(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "-") }

var (
	// ec2Name splits a name such as m7i-flex.large or u-6tb1.56xlarge into family, category, generation and size.
	ec2Name   = regexp.MustCompile(`^(([a-z]+)(?:-\d+tb)?(\d+)[^.]*)\.([^.]+)$`)
	ec2Region = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+`)
)

// describeEC2Name adds the labels that the name alone decides.
func describeEC2Name(name string, t *description) {
	if m := ec2Name.FindStringSubmatch(name); m != nil {
		t.label(aws+"family", m[1])
		t.label(aws+"category", m[2])
		t.label(aws+"generation", m[3])
		t.label(aws+"size", m[4])
		t.label(aws+"capability-flex", strconv.FormatBool(strings.Contains(m[1], "-flex")))
	}
}
