package web

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"
)

// withDeadlines cuts off a client that sends none of its body, or takes none of its response, for as long as stall.
// A call may last any time while it moves.
func withDeadlines(stall time.Duration, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		body := &timedBody{ReadCloser: r.Body, control: control, stall: stall, ended: r.ContentLength == 0}
		defer body.end()
		r = r.WithContext(context.WithValue(r.Context(), bodyKey{}, body))
		r.Body = body
		// The server would otherwise wait for the rest of the body before it sends a refusal, and Learn would lose its rows.
		_ = control.EnableFullDuplex() // HTTP/1 and HTTP/2 both have it, and the deadlines.
		timed := &timedWriter{ResponseWriter: w, body: body, stall: stall}
		defer timed.allow() // for what is left in the buffer
		next.ServeHTTP(timed, r)
	})
}

type bodyKey struct{}

// allowPauses lifts the limit on the wait for the rest of a request's body. Call it on the goroutine that reads that.
func allowPauses(ctx context.Context) { ctx.Value(bodyKey{}).(*timedBody).stall = 0 }

type timedBody struct {
	io.ReadCloser
	control *http.ResponseController
	stall   time.Duration // 0 for no limit

	reading sync.Mutex // Learn reads on a goroutine of its own, which may outlive its handler.
	mu      sync.Mutex
	ended   bool
}

func (b *timedBody) Read(p []byte) (int, error) {
	b.reading.Lock()
	defer b.reading.Unlock()
	if !b.begin() {
		return 0, io.EOF
	}
	n, err := b.ReadCloser.Read(p)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == io.EOF && !b.ended { // The server now reads only to notice a client that leaves, which must not time out.
		b.ended, _ = true, b.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

// begin sets the deadline of a read, unless the body has ended.
func (b *timedBody) begin() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	var deadline time.Time
	if b.stall > 0 {
		deadline = time.Now().Add(b.stall)
	}
	return !b.ended && b.control.SetReadDeadline(deadline) == nil
}

func (b *timedBody) hasEnded() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ended
}

// end gives up the rest of the body, and waits for any read of it.
func (b *timedBody) end() {
	b.mu.Lock()
	if !b.ended {
		b.ended, _ = true, b.control.SetReadDeadline(time.Now())
	}
	b.mu.Unlock()
	b.reading.Lock()
	defer b.reading.Unlock()
}

type timedWriter struct {
	http.ResponseWriter
	body   *timedBody
	stall  time.Duration
	headed bool
}

func (w *timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *timedWriter) allow() { _ = w.body.control.SetWriteDeadline(time.Now().Add(w.stall)) }

func (w *timedWriter) WriteHeader(status int) {
	if w.headed = true; !w.body.hasEnded() {
		w.Header().Set("Connection", "close") // What is left of the body must not be taken for the next request.
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *timedWriter) Write(p []byte) (written int, err error) {
	const piece = 64 << 10
	if !w.headed {
		w.WriteHeader(http.StatusOK)
	}
	for n := 0; written < len(p) && err == nil; written += n {
		w.allow()
		n, err = w.ResponseWriter.Write(p[written:min(len(p), written+piece)])
	}
	return written, err
}
