package v1

// NoneSpec is that of a kind with neither columns nor a scale.
type NoneSpec struct {
	Name string `json:"name"`
}
