package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/export"
)

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export MODEL OUT.onnx",
		Short: "Write a model as ONNX, for other runtimes",
		Long: "The input X is float64 rows, with the features in the model's order. The outputs are class and scores.\n" +
			"A model with categories, words, times or sparse rows past 65,536 features is refused.",
		Example: `  perceptron fit --example iris --save iris.json
  perceptron export iris.json iris.onnx`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return a.export(cmd.Context(), args[0], args[1]) },
	}
}

func (a *app) export(ctx context.Context, from, to string) error {
	if !strings.EqualFold(filepath.Ext(to), ".onnx") {
		return badInput("%s: the only format is ONNX, so the name must end in .onnx", to)
	} else if from == "" {
		return badInput("MODEL is empty")
	}
	model, err := a.loadModel(from)
	if err != nil {
		return err
	} else if err := export.CheckONNX(model); err != nil {
		return badInput("%s cannot be exported: %w", from, err)
	}
	a.addInputs(from)
	if err := a.checkOutput("OUT", to, "", nil); err != nil {
		return err
	}
	model.Training = nil
	err = a.call(ctx, func(ctx context.Context, c *client.Client) error {
		_, err := c.UploadModel(ctx, model) // The server checks that its parts agree.
		return err
	})
	if err != nil {
		return err
	}
	encoded, err := export.ONNX(model)
	if err == nil {
		err = os.WriteFile(to, encoded, 0o666)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", to, err)
	}
	a.say("wrote %s; it takes rows of %d features", to, len(model.GetFeatureNames()))
	return nil
}
