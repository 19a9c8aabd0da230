package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/local"
)

// connect needs no daemon. For a running perceptrond, call client.New("localhost:50051") instead.
func connect() *local.Client {
	c, err := local.New()
	check(err)
	return c
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleClient_Train() {
	c := connect()
	defer c.Close()

	data, err := client.FromRows([][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, []string{"no", "no", "no", "yes"})
	check(err)
	result, err := c.Train(context.Background(), &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{Rate: new(0.5)}})
	check(err)
	fmt.Println(result.GetStop(), result.GetWeights(), result.GetBias())
	// Output: STOP_CONVERGED [1.5 1] -2
}

func ExampleClient_TrainEvents() {
	c := connect()
	defer c.Close()

	for event, err := range c.TrainEvents(context.Background(), &pb.TrainRequest{Dataset: &pb.Dataset{Example: "xor"}}) {
		check(err)
		if update := event.GetUpdate(); update != nil {
			fmt.Println("row", update.GetRow(), "gives", update.GetWeights(), update.GetBias())
			if update.GetUpdate() == 3 {
				break // This cancels the run.
			}
		}
	}
	// Output:
	// row 0 gives [0 0] -1
	// row 1 gives [0 1] 0
	// row 2 gives [1 1] 1
}

func ExampleClient_Fit() {
	c := connect()
	defer c.Close()

	result, err := c.Fit(context.Background(), &pb.FitRequest{Dataset: &pb.Dataset{Example: "iris"}})
	check(err)
	choice := result.GetChoice()
	fmt.Printf("expect %.2f of new rows to be errors, beside %.2f\n", choice.GetExpectedError(), choice.GetBaselineError())
	// Output: expect 0.04 of new rows to be errors, beside 0.67
}

func ExampleClient_Pocket() {
	c := connect()
	defer c.Close()

	result, err := c.Pocket(context.Background(), &pb.PocketRequest{Dataset: &pb.Dataset{Example: "xor"}})
	check(err)
	fmt.Println("errors:", result.GetErrors())
	// Output: errors: 1
}

func ExampleClient_Separate() {
	c := connect()
	defer c.Close()

	answer, err := c.Separate(context.Background(), &pb.SeparateRequest{Dataset: &pb.Dataset{Example: "xor"}})
	check(err)
	fmt.Println(answer.GetVerdict(), "because both classes share", answer.GetWitness().GetPoint())
	// Output: VERDICT_NOT_SEPARABLE because both classes share [0.5 0.5]
}

func ExampleClient_Predict() {
	c := connect()
	defer c.Close()

	result, err := c.Train(context.Background(), &pb.TrainRequest{Dataset: &pb.Dataset{Example: "iris"}})
	check(err)
	flower, err := client.FromRows[string]([][]float64{{5, 3.4, 1.5, 0.2}}, nil)
	check(err)
	predictions, err := c.Predict(context.Background(), result.GetModel(), flower)
	check(err)
	fmt.Println(predictions[0].GetLabel())
	// Output: setosa
}

func ExampleClient_Learn() {
	c := connect()
	defer c.Close()

	rows := make(chan *pb.Row, 2)
	rows <- &pb.Row{X: []float64{2}, Class: &pb.Row_Label{Label: "yes"}}
	rows <- &pb.Row{X: []float64{1}, Class: &pb.Row_Label{Label: "no"}}
	close(rows)
	result, err := c.Learn(context.Background(), &pb.LearnSetup{Classes: []string{"no", "yes"}}, rows)
	check(err)
	fmt.Println(result.GetWeights(), result.GetBias(), "with an error rate of", result.GetTally().GetErrorRate())
	// Output: [1] 0 with an error rate of 0.5
}

func ExampleClient_Capacity() {
	c := connect()
	defer c.Close()

	points, _, err := c.Capacity(context.Background(), &pb.CapacityRequest{Points: []int64{4, 6}, Dimensions: []int64{3}})
	check(err)
	for _, point := range points {
		fmt.Println(point.GetPoints(), "points:", point.GetCount(), "labelings, a share of", point.GetFraction())
	}
	// Output:
	// 4 points: 14 labelings, a share of 0.875
	// 6 points: 32 labelings, a share of 0.5
}
