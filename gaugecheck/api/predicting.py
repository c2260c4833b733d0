from checks.advice.prediction import predict
