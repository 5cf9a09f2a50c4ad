package main

import (
	"context"
	"errors"
	"os"

	"github.com/mackerelio/go-osstat/memory"

	"bridge/agent"
	"bridge/channels/relay"
	"bridge/config"
	"bridge/internal/text"
	"bridge/llm"
	"bridge/llm/models"
	"bridge/ops/doctor"
	"bridge/ops/setup"
	"bridge/work"
)

func (h *home) doctor() doctor.Doctor {
	return doctor.Doctor{
		Say: say, DB: h.db, Store: h.store, Channels: h.describeChannels, NewModel: h.newTestModel, NewTranscriber: newTranscriber,
		NewAgent: func(ctx context.Context) (*agent.Agent, error) {
			if err := h.load(ctx); err != nil {
				return nil, err
			}
			in, err := h.newInstance(true)
			return in.agent, err
		},
		Health: relay.New(h.db, work.New(h.db)).Health,
	}
}

// newTestModel is for the test of a model, which counts against the budget like any call.
func (h *home) newTestModel(settings config.LLM) llm.Model {
	return models.Counted(newModel(settings), settings, h.db.Queries)
}

// runWizard runs some of the wizard's questions, and then reads the settings again.
func (h *home) runWizard(ctx context.Context, questions func(*setup.Wizard, context.Context) error) error {
	wizard := &setup.Wizard{
		Terminal: setup.NewTerminal(os.Stdin, os.Stdout), Doctor: h.doctor(), ListModels: listModels,
		Environ: os.Environ(), Memory: totalMemory(), Settings: h.Config,
	}
	if err := questions(wizard, ctx); err != nil {
		return err
	}
	return h.load(ctx)
}

// totalMemory is 0 if the system does not tell, which leaves only the smallest model to propose.
func totalMemory() uint64 {
	stats, err := memory.Get()
	if err != nil {
		return 0
	}
	return stats.Total
}

func (h *home) openAttended(ctx context.Context) error {
	if !attended() {
		return exit{exitUsage, text.Errorf("setup asks questions, so it needs a terminal; without one, use bridge.toml or BRIDGE_* variables")}
	}
	return h.open(ctx)
}

func (h *home) setUp(ctx context.Context, _ []string) error {
	if err := h.runWizard(ctx, (*setup.Wizard).Menu); err != nil {
		return err
	}
	if _, err := h.openChannels(); err != nil {
		return err
	}
	_, err := setup.OfferPairing(ctx, os.Stdout, h.db.Queries, h.describeChannels(h.Config))
	return err
}

// runDoctor is `bridge doctor`.
func runDoctor(ctx context.Context) error {
	h := &home{}
	defer h.close()
	err := h.open(ctx)
	if err == nil {
		return h.doctor().Report(ctx, os.Stdout, h.Config, h.vet(h.Config))
	}
	section := "database"
	failure, inSettings := errors.AsType[exit](err)
	if inSettings || h.db != nil {
		section = "settings"
	}
	h.doctor().ReportFatal(os.Stdout, h.Config, section, err)
	return errors.Join(ctx.Err(), exit{code: failure.code})
}
