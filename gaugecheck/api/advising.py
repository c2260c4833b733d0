from checks.advice.advice import Advice
from checks.advice.advisor import advise
