package v1alpha1

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

// ValidateCapacity checks one entry of spec.capacity. Which resources are off
// limits depends on the provider, and is not checked here.
func ValidateCapacity(name corev1.ResourceName, amount resource.Quantity) error {
	if problems := content.IsLabelKey(string(name)); len(problems) > 0 {
		return fmt.Errorf("not a qualified name: %s", problems[0])
	}
	if amount.Sign() < 0 {
		return errors.New("the amount must not be negative")
	}
	return nil
}
