package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
)

// A file is held in memory, so these bound that.
const mostFileBytes, mostCommands = 1 << 30, 4

// Command is one of the CLI's, which the page asks for as a form. So the page has the CLI's reader, notes and refusals.
type Command struct {
	Name        string
	Flags       []string
	Data, Model File
}

// File is one that the page has sent.
type File struct {
	Name     string
	Contents []byte
}

// Reply is a stream of JSON objects of one field each, which ends with "done" or "error". It is safe for concurrent use.
type Reply struct {
	mu sync.Mutex
	w  http.ResponseWriter
}

// Send writes one object.
func (r *Reply) Send(key string, value any) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return errors.Join(json.NewEncoder(r.w).Encode(map[string]any{key: value}), http.NewResponseController(r.w).Flush())
}

// Lines returns a writer whose whole lines are sent under key.
func (r *Reply) Lines(key string) io.Writer { return &lineWriter{reply: r, key: key} }

type lineWriter struct {
	reply *Reply
	key   string
	held  []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	if end == 0 {
		w.held = append(w.held, p...)
		return len(p), nil
	}
	err := w.reply.Send(w.key, string(w.held)+string(p[:end]))
	w.held = append(w.held[:0], p[end:]...)
	return len(p), err
}

func newCommands(run func(context.Context, Command, *Reply) error) http.Handler {
	turns := semaphore.NewWeighted(mostCommands)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !turns.TryAcquire(1) {
			refuse(w, http.StatusTooManyRequests, codes.ResourceExhausted, fmt.Sprintf("%d files are being worked on; try again soon", mostCommands))
			return
		}
		defer turns.Release(1)
		command, err := readCommand(w, r)
		if _, long := errors.AsType[*http.MaxBytesError](err); long {
			refuse(w, http.StatusRequestEntityTooLarge, codes.ResourceExhausted, "the page takes files of up to 1 GiB; give a larger one to the CLI")
			return
		} else if err != nil {
			refuse(w, http.StatusBadRequest, codes.InvalidArgument, err.Error())
			return
		}
		w.Header().Set("Content-Type", "application/json")
		reply := &Reply{w: w}
		if err := run(r.Context(), command, reply); err != nil {
			_ = reply.Send("error", map[string]string{"message": err.Error()}) // The page may have left.
		} else {
			_ = reply.Send("done", true)
		}
	})
}

func readCommand(w http.ResponseWriter, r *http.Request) (c Command, _ error) {
	if r.ContentLength > mostFileBytes {
		return c, &http.MaxBytesError{}
	}
	r.Body = http.MaxBytesReader(w, r.Body, mostFileBytes)
	if err := r.ParseMultipartForm(mostFileBytes); err != nil { // With that much memory, it writes nothing to disk.
		return c, err
	} else if _, err := io.Copy(io.Discard, r.Body); err != nil { // The server then notices if the page leaves.
		return c, err
	}
	defer func() { r.MultipartForm = nil }() // The copies below take its place.
	c.Name, c.Flags = r.PostForm.Get("command"), r.PostForm["flag"]
	for key, into := range map[string]*File{"data": &c.Data, "model": &c.Model} {
		if file, header, err := r.FormFile(key); err == nil {
			into.Name, into.Contents = header.Filename, make([]byte, header.Size)
			if _, err := io.ReadFull(file, into.Contents); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}
