import type { DeviceTaints, Jobs } from '../../../src/cluster/port.js';
import type { Replica } from '../world/replica.js';

const caller =
  (replica: Replica) =>
  <T>(name: string, subject: string, writes: boolean, effect: () => T) =>
    replica.call({ service: 'kubernetes', name, subject, writes }, effect);

export function jobsPort(replica: Replica): Jobs {
  const { actions } = replica.world;
  const call = caller(replica);
  return {
    async create(job, how) {
      const refusal = await call(how ? 'checkJob' : 'createJob', job.nodeName, !how, () => {
        const error = actions.refusalOf(job);
        if (!error && !how) actions.createJob(job);
        return error;
      });
      if (refusal) throw refusal;
    },
    state: (name) => call('jobState', name, false, () => actions.jobs.get(name)?.state ?? 'absent'),
    output: (name) => call('jobOutput', name, false, () => actions.outputOf(name)),
    delete: (name) => call('deleteJob', name, true, () => actions.deleteJob(name)),
  };
}

export function deviceTaintsPort(replica: Replica): DeviceTaints {
  const { gpus } = replica.world;
  const call = caller(replica);
  return {
    create: (device, owner) =>
      call('createRule', device, true, () => gpus.createRule(device, owner)),
    delete: (device) => call('deleteRule', device, true, () => gpus.deleteRule(device)),
  };
}
