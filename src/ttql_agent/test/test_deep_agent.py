import copy

import numpy as np
import pytest
import torch
from torch.nn import functional

from ttql_agent.learning.architectures import LAYOUTS
from ttql_agent.learning.compute import QFunction, set_up_compute
from ttql_agent.learning.deep_agent import DeepAgent, Diverged
from ttql_agent.learning.networks import QNetwork, seeded_dropout
from ttql_agent.learning.ttql import bellman_error, gate_opens, q_target
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import resolve

SHAPE = (24, 32, 3)


def floats(*values):
    return np.array(values, np.float32)


def network(seed, name="compact", shape=SHAPE):
    made = QNetwork(LAYOUTS[name], shape, (5, 5))
    made.initialise(torch.Generator().manual_seed(seed))
    return made


def pictures(count, shape=SHAPE):
    return np.random.default_rng(0).integers(256, size=(count, *shape), dtype=np.uint8)


def frames_of(count):
    return np.stack([network(0).frame_of(each) for each in pictures(count)])


def make_agent(source=None, **given):
    defaults = {"init": "fresh", "precision": "float32", "device": "cpu", "replay_size": 200}
    defaults |= {"reward_cap": 0, "crash_penalty": 0, "double": False, "mirror_acting": False}
    settings = resolve(DroneSettings, {**defaults, "warmup_steps": 10**6, **given})
    weights = (source or network(1)).state_dict()
    return DeepAgent(settings, set_up_compute(settings), SHAPE, (5, 5), 1_000, 0, weights)


def feed(agent, steps):
    generator = np.random.default_rng(1)
    frames = pictures(steps + 1)
    agent.begin_episode(frames[0])
    for frame in frames[1:]:
        crashed = generator.random() < 0.2
        agent.learn(
            int(generator.integers(25)), -1 if crashed else generator.random(), crashed, frame
        )


def weights(module):
    return torch.cat([each.detach().flatten() for each in module.parameters()])


def test_targets_and_errors_by_hand():
    reward, terminated, next_value = floats(0.5, -1), floats(0, 1), floats(10, 10)
    assert q_target(reward, terminated, next_value, 0.9) == pytest.approx([9.5, -1])
    assert bellman_error(floats(9, 2), reward, terminated, next_value, 0.9) == pytest.approx(
        [0.5, 3]
    )


@pytest.mark.parametrize(
    ("source_error", "transition", "mean", "maximum"),
    [
        ((0, 0, 5), [True, True, False], True, False),
        ((2.5, 2.5, 2.5), [False, False, True], False, True),
        ((1, 2, 3), [False, False, False], False, False),
    ],
)
def test_the_gates_three_readings_by_hand(source_error, transition, mean, maximum):
    errors = floats(*source_error), floats(1, 2, 3)
    assert gate_opens(*errors, "transition").tolist() == transition
    assert gate_opens(*errors, "mean").tolist() == [mean] * 3
    assert gate_opens(*errors, "max").tolist() == [maximum] * 3


def plain_values(net, frames):
    """The network as the paper states it: contiguous, in float32, one layer after another."""
    units = torch.from_numpy(frames).float()
    if net.layout.strips:
        strips = ((units - 55) / 40).flatten(2).unbind(1)
        for layer in net.strips:
            pairs = zip(strips[::2], strips[1::2], strict=True)
            strips = [functional.relu(layer(torch.cat(pair, 1))) for pair in pairs]
        units = torch.cat(strips, 1)
    else:
        mean, deviation = units.mean((1, 2, 3), keepdim=True), units.std((1, 2, 3), False, True)
        units = ((units - mean) / deviation).permute(0, 3, 1, 2).contiguous()
    for layer, shape in zip(net.convolutions, net.layout.convolutions, strict=True):
        units = functional.relu(layer(units))
        units = functional.max_pool2d(units, 3, 2) if shape.pooled else units
    streams = []
    for stream in (net.value, net.advantage):
        hidden = units.flatten(1)
        for layer in [*net.shared, *stream.hidden]:
            hidden = functional.relu(layer(hidden))
        streams.append(stream.output(hidden))
    if net.layout.factored:
        streams[1] = torch.stack(
            [streams[1][:, a // 5] + streams[1][:, 5 + a % 5] for a in range(25)], 1
        )
    return streams[0] + streams[1] - streams[1].mean(1, keepdim=True)


def test_edges_match_their_plain_statement_and_mirror_with_the_picture():
    picture = pictures(1)[0] // 4
    levels = np.pad(picture.astype(float), ((2, 1), (1, 1), (0, 0)), "edge")
    here = levels[2:-1, 1:-1]
    contrasts = [
        abs(here - levels[1:-2, 1:-1]),
        abs(levels[3:, 1:-1] - levels[:-3, 1:-1]),
        (abs(here - levels[2:-1, :-2]) + abs(here - levels[2:-1, 2:])) / 2,
    ]
    expected = 80 * np.sqrt(np.stack(contrasts, 2).sum(3) / (picture.std() + 4))
    frame_of = network(0).frame_of
    assert np.abs(frame_of(picture) - expected.clip(0, 255).swapaxes(0, 1)).max() <= 1
    assert np.array_equal(frame_of(picture[:, ::-1]), frame_of(picture)[::-1])


def test_acting_follows_the_plain_values_of_both_networks_weighed_by_tau():
    source, picture = network(1), pictures(1)[0]
    agent = make_agent(source, transfer="rate", warmup_steps=0, d1=0.1, d2=0.3, gain=2)
    agent.begin_episode(picture)
    for crashed in (False, True, True, False, True, False, False, False):
        agent.learn(0, -1.0 if crashed else 0.5, crashed, picture)
    tau = 1 / (1 + np.exp(-2 * 0.5))  # σ starts at its ceiling, 1, and ends at 0.5.
    assert agent.totals.updates > 0
    with torch.no_grad():
        own, theirs = (
            plain_values(each, source.frame_of(picture)[None])[0].numpy()
            for each in (agent.main.network, source)
        )
    expected = own + tau * theirs
    assert agent.policy.values(picture) == pytest.approx(expected, abs=1e-5)
    advantages = agent.policy.advantages(source.frame_of(picture))
    assert advantages == pytest.approx(expected - expected.mean(), abs=1e-5)


def test_rewards_are_capped_and_a_crash_costs_the_penalty():
    agent, picture = make_agent(reward_cap=0.25, crash_penalty=3), pictures(1)[0]
    agent.begin_episode(picture)
    for reward, terminated in ((0.1, False), (0.9, False), (-1.0, True)):
        agent.learn(0, reward, terminated, picture)
    assert agent.replay.arrays(3)["rewards"] == pytest.approx([0.1, 0.25, -4])


@pytest.mark.parametrize("double", [False, True])
@pytest.mark.parametrize("gate", ["none", "transition", "mean", "max"])
def test_updates_match_a_plain_statement_of_the_algorithm(gate, double):
    source = network(1)
    with torch.no_grad():
        source.value.output.bias += 0.1
    given = {"transfer": "none"} if gate == "none" else {"gate": gate}
    given["double"] = double
    agent = make_agent(source, gamma=0.5, learning_rate=1e-4, loss="mse", mirror=False, **given)
    feed(agent, 60)
    main, lagged = copy.deepcopy(agent.main.network), copy.deepcopy(agent.main.network)
    optimiser = torch.optim.Adam(main.parameters(), 1e-4)
    generator, losses, shares = np.random.default_rng(2), [], []
    for number in range(12):
        batch = agent.replay.sample(8, generator, 0.5)
        agent.update(batch)

        reward, alive = torch.tensor(batch.rewards), 1 - torch.tensor(batch.terminated)
        states, next_states = (agent.replay.frames[each] for each in (batch[0], batch[-1]))
        taken = {q: plain_values(q, states)[range(8), batch.actions] for q in (main, source)}
        with torch.no_grad():
            target = {
                q: reward + 0.5 * alive * plain_values(q, next_states).max(1).values
                for q in (main, source, lagged)
            }
            if double:
                chosen = plain_values(main, next_states).argmax(1)
                ahead = plain_values(lagged, next_states)[range(8), chosen]
                target[lagged] = reward + 0.5 * alive * ahead
            own, theirs = ((taken[q] - target[q]).abs() for q in (main, source))
            opened = {
                "none": torch.tensor(False),
                "transition": theirs < own,
                "mean": theirs.mean() < own.mean(),
                "max": theirs.max() < own.max(),
            }[gate]
        loss = (taken[main] - torch.where(opened, target[source], target[lagged])).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        shares.append(opened.float().mean().item())
        if number == 5:
            agent.refresh_lagged()
            lagged.load_state_dict(main.state_dict())

    assert gate == "none" or 0 < np.mean(shares) < 1  # Both sides of the gate were exercised.
    assert agent.totals.transfer == pytest.approx(sum(shares))
    assert agent.totals.loss == pytest.approx(sum(losses), rel=1e-3)
    assert (weights(agent.main.network) - weights(main)).abs().mean() < 2e-6


@pytest.mark.parametrize(("loss", "dropout"), [("mse", 0), ("huber", 0), ("huber", 1e-12)])
def test_an_anchored_update_matches_its_plain_statement_in_numpy_and_in_torch(loss, dropout):
    source = network(1)
    given = {"anchor": 50, "trusted_rate_share": 0.25, "learning_rate": 1e-3, "gate": "shut"}
    given |= {"loss": loss, "dropout": dropout, "crash_penalty": 3, "gain": 2, "d2": 0.3}
    agent = make_agent(source, init="source", mirror=True, **given)
    feed(agent, 20)
    main, tau = copy.deepcopy(source), agent.tau
    assert 0.1 < tau < 0.9
    optimiser = torch.optim.Adam(main.parameters(), 1e-3 * 0.25**tau)
    generator, swapped = np.random.default_rng(2), [a + 4 - 2 * (a % 5) for a in range(25)]
    for _ in range(6):
        batch = agent.replay.sample(8, generator, 0.5)
        agent.update(batch)

        states, next_states = (agent.replay.frames[each] for each in (batch[0], batch[-1]))
        with torch.no_grad():
            theirs, ahead = plain_values(source, states), plain_values(source, next_states).amax(1)
        target = torch.tensor(batch.rewards) + 0.5 * (1 - torch.tensor(batch.terminated)) * ahead
        ours = plain_values(main, states)
        ours[::2] = plain_values(main, states[::2, ::-1].copy())[:, swapped]
        drift = (ours - ours.mean(1, keepdim=True)) - (theirs - theirs.mean(1, keepdim=True))
        error = getattr(functional, f"{loss}_loss")(ours[range(8), batch.actions], target)
        optimiser.zero_grad()
        (error + 50 * tau * drift.square().mean()).backward()
        optimiser.step()
    assert (weights(main) - weights(source)).abs().mean() > 3e-4
    assert (weights(agent.main.network) - weights(main)).abs().mean() < 2e-6


def test_trust_that_crashes_have_ended_returns_only_under_the_papers_rate():
    picture, taus = pictures(1)[0], []
    for given in ({"init": "source"}, {"transfer": "rate"}):
        agent = make_agent(d1=0.02, **given)
        agent.begin_episode(picture)
        for crashed in [True] * 20 + [False] * 100:
            agent.learn(0, -1.0 if crashed else 0.1, crashed, picture)
        taus.append(agent.tau)
    assert taus == pytest.approx([0, 1], abs=1e-3)


def test_mirrored_acting_takes_the_mean_over_the_picture_and_its_mirror_image():
    picture, plain = pictures(1)[0], make_agent().policy
    turned = plain.values(picture[:, ::-1]).reshape(5, 5)[:, ::-1].ravel()
    expected, mirrored = (plain.values(picture) + turned) / 2, make_agent(mirror_acting=True).policy
    assert mirrored.values(picture) == pytest.approx(expected, abs=1e-6)
    assert mirrored.best_action(picture) == expected.argmax()


def test_a_mirrored_transition_teaches_the_opposite_turn_in_the_flipped_picture():
    agent = make_agent(transfer="none", mirror=True, learning_rate=1e-3)
    picture, after = pictures(2)
    for action, reward in ((5, 1.0), (9, -1.0)):  # Hard left pays, and hard right doesn't.
        agent.begin_episode(picture)
        agent.learn(action, reward, True, after)
    generator = np.random.default_rng(0)
    for _ in range(150):
        agent.update(agent.replay.sample(16, generator, 0.9))
    straight, flipped = map(agent.policy.values, (picture, picture[:, ::-1]))
    assert [*straight[[5, 9]], *flipped[[5, 9]]] == pytest.approx([1, -1, -1, 1], abs=0.1)


@pytest.mark.parametrize(("step", "rate"), [(100, 1e-3), (750, 5.5e-4), (1_000, 1e-4)])
def test_the_step_size_falls_over_the_second_half(step, rate):
    agent = make_agent(learning_rate=1e-3, final_rate_share=0.1)
    feed(agent, 20)
    agent.totals.steps, first = step, weights(agent.main.network)
    agent.update(agent.replay.sample(8, np.random.default_rng(0), 0.9))
    # Adam's first step moves a weight by the step size.
    assert (weights(agent.main.network) - first).abs().max() == pytest.approx(rate, rel=0.01)


def test_the_papers_network():
    shape = (103, 103, 3)
    net = network(0, "paper", shape)
    assert sum(each.numel() for each in net.parameters()) == 15_304_090
    assert net.advantage.hidden[0].weight.abs().max() <= 0.1
    with torch.no_grad():
        frames = pictures(2, shape)
        expected = plain_values(net, frames)
        torch.testing.assert_close(net(torch.from_numpy(frames)), expected, rtol=1e-3, atol=1e-3)


def test_updates_follow_the_warm_up_and_the_interval():
    agent = make_agent(warmup_steps=20, train_interval=16)
    feed(agent, 100)
    assert agent.totals.updates == 5  # At steps 32, 48, 64, 80 and 96.


def test_updates_are_further_apart_only_while_the_source_is_trusted():
    given = {"warmup_steps": 0, "train_interval": 2, "trusted_interval_factor": 5, "d2": 3}
    agent, picture = make_agent(init="source", **given), pictures(1)[0]
    agent.begin_episode(picture)
    for step in range(1, 41):
        agent.learn(0, -1.0 if step == 21 else 0.1, step == 21, picture)
    assert agent.totals.updates == 2 + 10


@pytest.mark.parametrize(("rule", "shift"), [("copy", 1.0), ("average", 0.5)])
def test_the_lagged_network_is_refreshed_at_its_period(rule, shift):
    agent = make_agent(lagged_update=rule, lagged_period=10)
    first = weights(agent.main.network)
    with torch.no_grad():
        for each in agent.main.network.parameters():
            each += 1
    feed(agent, 9)
    assert weights(agent.lagged.network).equal(first)
    feed(agent, 1)
    for each in (agent.main, agent.lagged):
        torch.testing.assert_close(weights(each.network), first + shift)


@pytest.mark.parametrize("transfer", ["ttql", "none"])
def test_init_chooses_the_first_weights(transfer):
    source = network(1)
    inherited = make_agent(source, transfer=transfer, init="source")
    assert weights(inherited.main.network).equal(weights(source))
    fresh = make_agent(source, transfer=transfer)
    assert weights(fresh.main.network).equal(weights(make_agent(network(2)).main.network))


def test_dropout_touches_only_the_training_pass_and_no_global_generator():
    dropped = seeded_dropout(0.1, torch.Generator().manual_seed(0))(torch.ones(100_000))
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.005)

    agents = [make_agent(dropout=rate, gate="transition") for rate in (0.5, 0.5, 0)]
    for seed, agent in enumerate(agents):
        torch.manual_seed(seed)
        feed(agent, 40)
        agent.update(agent.replay.sample(32, np.random.default_rng(0), 0.9))
    assert weights(agents[0].main.network).equal(weights(agents[1].main.network))
    assert agents[0].totals.loss != agents[2].totals.loss
    assert agents[0].totals.transfer == agents[2].totals.transfer > 0


def test_bfloat16_keeps_the_small_gaps_between_large_values():
    net = network(1)
    with torch.no_grad():
        net.value.output.bias += 100  # bfloat16 would round this to steps of 0.5.
    full, low = (
        QFunction(net, set_up_compute(resolve(DroneSettings, {"precision": precision})))
        for precision in ("float32", "bfloat16")
    )
    frames = frames_of(4)
    assert 0 < np.abs(low(frames) - full(frames)).max() < 0.01
    assert low.advantages(frames[:1]).argmax() == low(frames[:1]).argmax()


def test_bfloat16_acts_on_the_weights_that_it_has_just_learnt():
    agents = [
        make_agent(precision=each, warmup_steps=0, learning_rate=1e-4, dropout=0.1)
        for each in ("float32", "bfloat16")
    ]
    before = agents[0].main(frames_of(8))
    for agent in agents:
        feed(agent, 40)
    full, low = (agent.main(frames_of(8)) for agent in agents)
    assert np.abs(low - full).mean() < 0.2 * np.abs(full - before).mean()


def test_a_loss_that_is_not_finite_stops_before_it_reaches_the_weights():
    agent = make_agent(warmup_steps=0, train_interval=1)
    first, frames = weights(agent.main.network), pictures(2)
    agent.begin_episode(frames[0])
    with pytest.raises(Diverged):
        agent.learn(0, float("nan"), False, frames[1])
    assert weights(agent.main.network).equal(first)
