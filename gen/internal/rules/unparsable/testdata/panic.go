package v1

import "strconv"

type PanicSpec struct {
	// +kubebuilder:validation:Pattern=`^[0-9]+$`
	// +crdsmith:parser=MustPrice
	Price *string `json:"price,omitempty"` // want error unparsable spec.price (309 characters)
}

func MustPrice(text string) float64 {
	price, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(err)
	}
	return price
}
