package inprocess

import (
	"context"
	"io"
	"net/http"
	"sync"
)

// host stands in URLs, and is never looked up.
const host = "in-process.invalid"

// transport hands each request to a handler, and streams the response back, as a watch needs.
type transport struct{ handler http.Handler }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	served := req.Clone(ctx)
	if served.Body == nil {
		served.Body = http.NoBody
	}
	body, pipe := io.Pipe()
	w := &responseWriter{PipeWriter: pipe, header: http.Header{}, started: make(chan struct{})}
	w.response = &http.Response{Request: req, Body: cancellingBody{body, cancel}, ContentLength: -1}
	// A handler that is writing to a client who has left must not wait for ever.
	context.AfterFunc(ctx, func() { pipe.CloseWithError(ctx.Err()) })
	go func() {
		defer cancel()
		t.handler.ServeHTTP(w, served)
		w.Flush()
		_ = served.Body.Close()
		_ = pipe.Close()
	}()
	<-w.started
	return w.response, nil
}

// cancellingBody ends its request when it is closed.
type cancellingBody struct {
	io.Reader
	cancel func()
}

func (b cancellingBody) Close() error {
	b.cancel()
	return nil
}

type responseWriter struct {
	*io.PipeWriter
	header   http.Header
	response *http.Response
	// started is closed once the response has its status and header.
	started chan struct{}
	once    sync.Once
}

func (w *responseWriter) Header() http.Header { return w.header }

func (w *responseWriter) WriteHeader(code int) {
	w.once.Do(func() {
		w.response.StatusCode = code
		w.response.Header = w.header.Clone()
		close(w.started)
	})
}

func (w *responseWriter) Write(p []byte) (int, error) {
	w.Flush()
	return w.PipeWriter.Write(p)
}

// Flush only has to start the response, since the pipe holds nothing back.
func (w *responseWriter) Flush() { w.WriteHeader(http.StatusOK) }

// CloseNotify is never used, but the apiserver hides Flush from its watch handler unless both are there.
func (*responseWriter) CloseNotify() <-chan bool { return nil }
