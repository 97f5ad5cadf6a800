package config

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Conversion says where a cluster finds the conversion webhook.
type Conversion struct {
	Service Service `yaml:"service"`
	// Certificate names a Certificate of cert-manager in the service's namespace, whose CA goes into the CRDs.
	Certificate string `yaml:"certificate"`
}

// Service is the Kubernetes service in front of the webhook. Port and Path may be unset.
type Service struct {
	Namespace string `yaml:"namespace"`
	Name      string `yaml:"name"`
	Port      int32  `yaml:"port"`
	// Path is where hand-written conversions are served.
	Path string `yaml:"path"`
}

func (r *reader) validateConversion(c *Conversion) {
	if c == nil {
		return
	}
	section := r.value("conversion")
	check := func(key string, faults []string) {
		at := findScalar(section, key[strings.LastIndexByte(key, '.')+1:])
		if at == nil {
			at = section
		}
		if len(faults) > 0 {
			r.problems.Errorf(r.pos(at), "conversion.%s: %s", key, faults[0])
		}
	}
	service := c.Service
	if service.Namespace == "" || service.Name == "" {
		check("service", []string{"give the namespace and the name of the webhook's service"})
		return
	}
	check("service.namespace", validation.IsDNS1123Label(service.Namespace))
	check("service.name", validation.IsDNS1123Label(service.Name))
	if service.Port != 0 {
		check("service.port", validation.IsValidPortNum(int(service.Port)))
	}
	if service.Path != "" && !strings.HasPrefix(service.Path, "/") {
		check("service.path", []string{"must start with /"})
	}
	if c.Certificate != "" {
		check("certificate", validation.IsDNS1123Subdomain(c.Certificate))
	}
}
