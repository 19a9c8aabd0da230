package cli

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/live"
	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/client/internal/web"
	"github.com/perceptron/perceptron/internal/fault"
)

// pageCommand is a command that the page has asked for. Its files come with it, and all that it writes goes back.
type pageCommand struct {
	web.Command
	reply  *web.Reply
	client *client.Client
}

// pageFlags is those that the page may give. None names a file, a server or anything that outlasts the command.
var pageFlags = strings.Fields(`label features ignore categorical text drop-missing sheet date-order header no-header decimal
	label-case keep-label separator positive classes row-weight class-weight no-label keep
	standardize average rate order degree radial refine epochs updates holdout every curve output`)

// run takes the address of the daemon, or "", for the sake of its messages.
func (p *pageCommand) run(ctx context.Context, address string) error {
	a := &app{page: p, pipe: &pipe{Writer: p.reply.Lines("output")}, stderr: p.reply.Lines("note"), view: live.New(io.Discard)}
	a.stdout = report.NewOutput(a.pipe)
	build := map[string]func() *cobra.Command{
		"columns": a.columnsCommand, "train": a.trainCommand, "pocket": a.pocketCommand, "fit": a.fitCommand,
		"separate": a.separateCommand, "predict": a.predictCommand,
	}[p.Name]
	if build == nil || p.Data.Name == "" {
		return badInput("the page has no command %s, or has sent no file", fault.Quote(p.Name))
	}
	cmd, args, flags := build(), []string{p.Data.Name}, p.Flags
	for _, flag := range flags {
		if name, _, _ := strings.Cut(flag, "="); !strings.HasPrefix(name, "--") || !slices.Contains(pageFlags, name[2:]) {
			return badInput("the page may not give %s", fault.Quote(name))
		}
	}
	if p.Name == "predict" {
		args, a.places.model = []string{p.Model.Name, p.Data.Name}, p.Model.Name
	} else if p.Name != "columns" {
		flags = append([]string{"--save=the model"}, flags...)
	}
	a.server.address = address
	cmd.SetContext(ctx)
	err := cmd.ParseFlags(flags)
	if err == nil {
		err = cmd.RunE(cmd, args)
	}
	return cmp.Or(err, a.stdout.Flush())
}

func (p *pageCommand) data() input {
	file := bytes.NewReader(p.Data.Contents)
	return input{ReadCloser: io.NopCloser(file), name: p.Data.Name, size: file.Size(), copy: io.NewSectionReader(file, 0, file.Size())}
}

// columnsCommand tells the page the names of a file's columns, so that it can offer them for the label.
func (a *app) columnsCommand() *cobra.Command {
	var f dataFlags
	return withFlags(&cobra.Command{RunE: func(*cobra.Command, []string) error {
		options, err := f.tableOptions()
		if err != nil {
			return err
		}
		options.NoLabel = true
		in := a.page.data()
		reader, err := table.NewReader(in.name, in, options)
		if err != nil {
			return err
		}
		return a.page.reply.Send("columns", reader.Layout().Columns)
	}}, f.fileGroup())
}
