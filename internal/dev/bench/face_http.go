package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// startWeb returns the address of the API of `perceptron web`, which ends with ctx.
func startWeb(ctx context.Context, daemon string) string {
	cmd := exec.CommandContext(ctx, perceptron, "web", "--listen", "127.0.0.1:0", "--no-open", "--server", daemon)
	log := bufio.NewReader(must(cmd.StderrPipe()))
	check(cmd.Start())
	return regexp.MustCompile(`http://\S+`).FindString(must(log.ReadString('\n'))) + "perceptron.v1.PerceptronService/"
}

// post calls an RPC, and decodes its last response.
func post[M proto.Message](b *bench, rpc string, body io.Reader, into M) M {
	r := must(http.NewRequestWithContext(b.ctx, http.MethodPost, b.web+rpc, body))
	r.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Transport: direct}).Do(r)
	check(err)
	defer response.Body.Close()
	text := bytes.TrimSpace(must(io.ReadAll(response.Body)))
	if response.StatusCode != http.StatusOK {
		panic(fmt.Sprintf("%s: %.500s", rpc, text))
	}
	if text = text[bytes.LastIndexByte(text, '\n')+1:]; bytes.HasPrefix(text, []byte(`{"result":`)) {
		var line struct{ Result json.RawMessage }
		check(json.Unmarshal(text, &line))
		text = line.Result
	}
	check(protojson.Unmarshal(text, into))
	return into
}

var direct = &http.Transport{}

func body(m proto.Message) io.Reader { return bytes.NewReader(must(protojson.Marshal(m))) }

// throughHTTP starts from the rows as JSON, in memory.
func throughHTTP(c call, d *set) work {
	messages := must(os.ReadFile(d.messages()))
	run := func(rpc string, requests io.Reader) answer {
		events := post(d.bench, rpc, requests, &pb.TrainResponse{}).GetEvents()
		return d.answerOf(events[len(events)-1].GetResult())
	}
	withRows := func(use func(*pb.Dataset) answer) work {
		return timed(func() answer {
			rows := &pb.Dataset{Id: post(d.bench, "UploadDataset", bytes.NewReader(messages), &pb.UploadDatasetResponse{}).GetId()}
			defer func() { check(d.daemon.Client.Delete(d.ctx, rows)) }()
			return use(rows)
		})
	}
	switch c.command {
	case "train", "pocket", "fit": // Their requests have the same fields.
		r := request(c, &pb.TrainRequest{})
		return withRows(func(rows *pb.Dataset) answer {
			r.Dataset = rows
			return run(map[string]string{"train": "Train", "pocket": "Pocket", "fit": "Fit"}[c.command], body(r))
		})
	case "learn":
		return timed(func() answer {
			return run("Learn", io.MultiReader(body(&pb.LearnRequest{Setup: d.learnSetup(c)}), bytes.NewReader(messages)))
		})
	case "predict":
		model := must(d.daemon.Client.UploadModel(d.ctx, d.model()))
		return withRows(func(rows *pb.Dataset) answer {
			errors := 0.0
			for y := d.y; len(y) > 0; {
				r := &pb.PredictRequest{Model: model, Dataset: rows, Packed: true, SkipRows: int64(d.rows - len(y))}
				for classes := post(d.bench, "Predict", body(r), &pb.PredictResponse{}).GetPacked().GetClasses(); len(classes) > 0; y = y[1:] {
					if float64(binary.LittleEndian.Uint32(classes)) != y[0] {
						errors++
					}
					classes = classes[4:]
				}
			}
			return answer{Numbers: []float64{errors}}
		})
	case "separate":
		r := request(c, &pb.SeparateRequest{})
		return withRows(func(rows *pb.Dataset) answer {
			r.Dataset = rows
			return verdictOf(post(d.bench, "Separate", body(r), &pb.SeparateResponse{}).GetVerdict() == pb.Verdict_VERDICT_SEPARABLE)
		})
	}
	return timed(func() (a answer) {
		for _, event := range post(d.bench, "Capacity", body(request(c, &pb.CapacityRequest{})), &pb.CapacityResponse{}).GetEvents() {
			if event.GetPoint() != nil {
				a = experimentOf(event.GetPoint().GetExperiment())
			}
		}
		return a
	})
}
