-- One row per configuration of each changed trial. The trial's own tables are settings, and not assets.
select
    configurations.*,
    trials.workspace,
    'trial:' || trials.name as agent,
    trials.name as trial,
    configurations.name as configuration,
    configurations.hash as configuration_hash
from baremo_grading.trial_configurations as configurations
inner join baremo_grading.trials using (trial_key)
where {{ in_batch('trial') }}
