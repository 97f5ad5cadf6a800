package conversion

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"path"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// maxReviewSize bounds a request, which holds every object of a list that has no limit.
const maxReviewSize = 1 << 30

// ServeHTTP answers a ConversionReview. A field that does not convert is logged, with log/slog, and fails neither
// its object nor the others of the request.
func (c *Converter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "want a POST of a ConversionReview", http.StatusMethodNotAllowed)
		return
	}
	var review apiextv1.ConversionReview
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReviewSize)).Decode(&review); err != nil {
		http.Error(w, "reading the ConversionReview: "+err.Error(), http.StatusBadRequest)
		return
	}
	if review.Request == nil {
		http.Error(w, "the ConversionReview has no request", http.StatusBadRequest)
		return
	}
	response := &apiextv1.ConversionResponse{UID: review.Request.UID}
	response.Result.Status = metav1.StatusSuccess
	var err error
	if response.ConvertedObjects, err = c.convertAll(review.Request); err != nil {
		response.Result = metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}
	}
	w.Header().Set("Content-Type", "application/json")
	// If the server has hung up, there is nobody to tell.
	_ = json.NewEncoder(w).Encode(apiextv1.ConversionReview{TypeMeta: review.TypeMeta, Response: response})
}

func (c *Converter) convertAll(request *apiextv1.ConversionRequest) (all []runtime.RawExtension, _ error) {
	for _, object := range request.Objects {
		u, err := decodeObject(object.Raw)
		if err != nil {
			return nil, err
		}
		faults, err := c.convert(u, request.DesiredAPIVersion)
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", u.GetKind(), path.Join(u.GetNamespace(), u.GetName()), err)
		}
		for _, fault := range faults {
			// The cause may quote a password. crdsmith scan shows it where it cannot.
			slog.Warn("conversion: a field "+fault.Outcome, "kind", u.GetKind(), "namespace", u.GetNamespace(),
				"name", u.GetName(), "version", fault.Version, "field", fault.Path)
		}
		all = append(all, runtime.RawExtension{Raw: encode(u.Object)})
	}
	return all, nil
}
