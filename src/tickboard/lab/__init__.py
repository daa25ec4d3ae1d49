from tickboard.lab.batch import Batch
