SOURCE = {"age": -0.5, "size": -0.3}
BLOCK = {"repeated": -2.0, "w_prompt": 0.5, "w_args": 0.5}
