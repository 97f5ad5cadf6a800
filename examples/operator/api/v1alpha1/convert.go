package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HoursToInterval converts spec.hours to v1.
func HoursToInterval(hours int32) (metav1.Duration, error) {
	return metav1.Duration{Duration: time.Duration(hours) * time.Hour}, nil
}

// IntervalToHours gives the nearest value that spec.hours admits. The exact one is kept in an annotation.
func IntervalToHours(interval metav1.Duration) (int32, error) {
	return int32(min(max(interval.Round(time.Hour)/time.Hour, 1), 8760)), nil
}
