# Workers from a SLURM queue, for `campaign run SPEC --cluster` with this file. Edit it for your site.
system: slurm
jobs: 4                   # how many jobs to keep in the queue
cores: 8                  # for each job, with one worker on each core
memory: 8 GB              # for each job
walltime: "02:00:00"
# queue: compute          # the partition, if not the default
# account: my-project
