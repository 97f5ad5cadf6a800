package join

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/nodeoverlay/karpenterrules"
	"github.com/crdsmith/crdsmith/tolerant"
)

// These translate EC2's names into those of Kubernetes.
var (
	architectures = map[string]string{"x86_64": "amd64", "arm64": "arm64"}
	gpuResources  = map[string]string{"NVIDIA": "nvidia.com/gpu", "AMD": "amd.com/gpu", "Habana": "habana.ai/gaudi"}
)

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
		return fmt.Errorf("%s has no list of InstanceTypes; "+
			"save `aws ec2 describe-instance-types --output json`, without --query", file)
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
	t.inListing = true
	t.label(karpenterrules.OSLabel, "linux")
	for _, arch := range info.ProcessorInfo.SupportedArchitectures {
		if name, ok := architectures[arch]; ok {
			t.label(karpenterrules.ArchLabel, name)
		}
	}
	t.label(aws+"hypervisor", info.Hypervisor)
	t.label(aws+"encryption-in-transit-supported", strconv.FormatBool(info.NetworkInfo.EncryptionInTransitSupported))
	t.label(aws+"cpu-manufacturer", labelValue(info.ProcessorInfo.Manufacturer))
	number("cpu", info.VCpuInfo.DefaultVCpus)
	number("memory", info.MemoryInfo.SizeInMiB)
	// The provider writes 0 where EC2 gives no speed.
	megahertz := math.Round(info.ProcessorInfo.SustainedClockSpeedInGhz * 1000)
	t.label(aws+"cpu-sustained-clock-speed-mhz", strconv.FormatFloat(megahertz, 'f', 0, 64))
	if info.InstanceStorageInfo.NvmeSupport != "unsupported" {
		number("local-nvme", info.InstanceStorageInfo.TotalSizeInGB)
	}
	if info.EbsInfo.EbsOptimizedSupport == "default" {
		number("ebs-bandwidth", info.EbsInfo.EbsOptimizedInfo.MaximumBandwidthInMbps)
	}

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
		if resource, ok := gpuResources[gpus[0].Manufacturer]; ok {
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
