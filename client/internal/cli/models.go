package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/report"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (a *app) modelsCommand() *cobra.Command {
	var replace bool
	// command returns one whose first argument, if it has any, is a name.
	command := func(use, short, example string, args cobra.PositionalArgs, work func(context.Context, *client.Client, []string) error, own ...group) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Example: "  perceptron models " + example + " --server localhost:50051", Args: args}
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				if a.places.name = args[0]; args[0] == "" {
					return badInput("the name is empty")
				}
			}
			if err := a.needDaemon(); err != nil {
				return err
			}
			return a.call(cmd.Context(), func(ctx context.Context, c *client.Client) error { return work(ctx, c, args) })
		}
		return withFlags(cmd, append(own, a.server.group(cmd))...)
	}
	putting := newGroup("The name")
	putting.BoolVar(&replace, "replace", false, "take the name over if it is in use")
	put := func(ctx context.Context, c *client.Client, args []string) error {
		model, err := a.loadModel(args[1])
		if err == nil {
			_, err = c.PutModel(ctx, &pb.PutModelRequest{Name: args[0], Model: model, Replace: replace})
		}
		return err
	}
	models := command("models", "List, get, put and delete the models that a daemon keeps under names", "list", cobra.NoArgs, a.listModels, a.outputGroup())
	models.AddCommand(
		command("list", "List the names", "list", cobra.NoArgs, a.listModels, a.outputGroup()),
		command("show NAME", "Say how a name stands, and how far each of its producers has got", "show spam", cobra.ExactArgs(1), a.showModel, a.outputGroup()),
		command("get NAME [FILE]", "Save the latest model under a name, or print it", "get spam spam.json", cobra.RangeArgs(1, 2), a.getModel),
		command("put NAME FILE", "Keep a saved model under a name", "put spam spam.json", cobra.ExactArgs(2), put, putting),
		command("cancel NAME", "End the run or the learning under a name, and keep its weights", "cancel spam", cobra.ExactArgs(1),
			func(ctx context.Context, c *client.Client, args []string) error {
				_, err := c.CancelRun(ctx, args[0])
				return err
			}),
		command("delete NAME", "Forget a name, with its model and its data", "delete spam", cobra.ExactArgs(1),
			func(ctx context.Context, c *client.Client, args []string) error { return c.DeleteName(ctx, args[0]) }))
	return models
}

func (a *app) listModels(ctx context.Context, c *client.Client, _ []string) error {
	models, err := c.ListModels(ctx)
	if err == nil && len(models) == 0 {
		a.say("there are no names yet")
	}
	return cmp.Or(err, report.Models(a.format, a.stdout, models))
}

func (a *app) showModel(ctx context.Context, c *client.Client, args []string) error {
	named, _, err := c.GetModel(ctx, &pb.GetModelRequest{Name: args[0], HeaderOnly: true})
	if err != nil {
		return err
	}
	return report.Model(a.format, a.stdout, named)
}

func (a *app) getModel(ctx context.Context, c *client.Client, args []string) error {
	path := append(args, "")[1]
	if err := cmp.Or(a.checkOutput("FILE", path, "model", isModel), a.checkOutputs(path, "")); err != nil {
		return err
	}
	_, model, err := c.GetModel(ctx, &pb.GetModelRequest{Name: args[0]})
	switch {
	case err != nil:
		return err
	case model == nil:
		return fmt.Errorf("%s: its run has no weights yet", args[0])
	case path == "":
		return client.WriteModel(a.stdout, model)
	}
	return a.save(path, model, originOfModel(model))
}
