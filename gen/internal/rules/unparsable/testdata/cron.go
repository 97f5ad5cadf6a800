package v1

type CronSpec struct {
	// +kubebuilder:validation:Pattern=`^(\S+ ){4}\S+$`
	// +crdsmith:parser=github.com/robfig/cron/v3.ParseStandard
	Schedule *string `json:"schedule,omitempty"` // want error unparsable spec.schedule a b c d e
}
